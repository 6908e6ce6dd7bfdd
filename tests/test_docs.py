"""Every link in the manual, and every mention of one of its pages, leads somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("devices/models/*.md")]
FOLDERS = (".ci", "devices", "examples", "fixtures", "hil", "testplans", "tests")
TEXT = ("", ".c", ".h", ".html", ".md", ".py", ".service", ".timer", ".toml", ".txt", ".yml")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, folder, page=None):
    name, _, anchor = link.partition("#")
    target = folder / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(link, page.parent, page)] == []


def test_every_page_that_a_file_names_exists():
    files = [ROOT / "Makefile", *ROOT.glob("*.toml"), *ROOT.glob("reports/*.toml"), *PAGES]
    files += [path for name in FOLDERS for path in (ROOT / name).rglob("*") if path.suffix in TEXT and path.is_file()]
    mentions = [
        (path, link)
        for path in files
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text(encoding="utf-8"))
    ]
    assert mentions
    assert [(path.name, link) for path, link in mentions if not leads_somewhere(link, ROOT)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[[^]]+\]\(docs/([^)]+)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))
