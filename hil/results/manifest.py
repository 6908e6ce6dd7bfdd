"""The hashes of a run's files, in the form that `sha256sum --check` reads."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

MANIFEST = "manifest.sha256"
# What `hil report` makes again. All else is evidence, which nothing may change once the run has ended.
REPORTS = ("report.pdf", "report.html", "shots.csv", "summary.json")
DERIVED = (*REPORTS, "laboratory.", "report.superseded-")

Hashes = dict[str, str]


def hash_files(folder: Path) -> Hashes:
    """Names that begin with a dot are locks, drafts and file managers' leavings."""
    hashes = {}
    for path in folder.rglob("[!.]*"):
        if (name := path.relative_to(folder).as_posix()) != MANIFEST and path.is_file():
            with path.open("rb") as file:
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def hash_contents(files: Mapping[str, bytes]) -> Hashes:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def evidence(hashes: Hashes) -> Hashes:
    return {name: digest for name, digest in hashes.items() if not name.startswith(DERIVED)}


def evidence_sha256(hashes: Hashes) -> str:
    """One hash for all the evidence. The PDF carries it, so that a signature covers the evidence too."""
    return hashlib.sha256(written(evidence(hashes))).hexdigest()


def written(hashes: Hashes) -> bytes:
    return "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode(errors="replace")


def read_manifest(folder: Path) -> Hashes | None:
    """None if the run was never sealed."""
    if not (folder / MANIFEST).exists():
        return None
    lines = (folder / MANIFEST).read_bytes().decode(errors="replace").split("\n")
    return {line[66:]: line[:64] for line in lines if line}


def differences(listed: Hashes, found: Hashes) -> list[str]:
    return [
        f"{name} {'is missing' if name not in found else 'was changed' if name in listed else 'was added'}"
        for name in sorted(listed.keys() | found.keys())
        if listed.get(name) != found.get(name)
    ]


def changed_evidence(folder: Path) -> list[str]:
    """Among the files that a manifest lists, if there is one."""
    listed = evidence(read_manifest(folder) or {})
    return differences(listed, {name: digest for name, digest in hash_files(folder).items() if name in listed})


def changes(folder: Path, found: Hashes) -> list[str]:
    """Every way in which a folder departs from its manifest."""
    listed = read_manifest(folder)
    if listed is None:
        return [f"{MANIFEST} is missing: the run never ended, or the file was removed"]
    if (folder / MANIFEST).read_bytes() == written(found):
        return []
    return differences(listed, found) or [f"{MANIFEST} was changed"]
