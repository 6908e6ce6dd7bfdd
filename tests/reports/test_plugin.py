"""Verdicts and exit statuses, as a user of pytest meets them."""

import json
import os
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from hil.project import SHIPPED


def essence(shots):
    return sorted((s["case"], s["repeat"], s["stimulus_sha256"], s["trip_at_s"], s["verdict"]) for s in shots)


def test_a_good_device_passes_and_the_terminal_ends_with_its_report(passed):
    assert (passed.status, passed.run["verdict"], len(passed.shots)) == (0, "pass", 15)
    verdict, report = passed.output.splitlines()[-3:-1]
    assert verdict == "Verdict: PASS"
    assert report == f"Report:  {passed.folder / 'report.pdf'}"
    assert (passed.folder / "report.pdf").read_bytes().startswith(b"%PDF")


def test_a_failure_reads_like_an_instrument_and_its_command_replays_it(failed):
    assert (failed.status, failed.run["verdict"]) == (1, "fail")
    assert "FAIL at 5 A: late: tripped in 6" in failed.output
    assert "Traceback" not in failed.output
    shot = [shot for shot in failed.shots if shot["verdict"] == "fail"][1]
    assert f"replay: {shot['replay']}" in failed.output

    root = failed.folder.parents[2]
    command = [sys.executable, "-m", *shlex.split(shot["replay"]), "--hil-out=again"]
    assert subprocess.run(command, cwd=root, capture_output=True).returncode == 1
    (lines,) = root.glob("again/*/shots.jsonl")
    assert essence(map(json.loads, lines.read_bytes().splitlines())) == essence([shot])


def test_junit_carries_each_time_and_limit(passed):
    cases = ElementTree.parse(passed.folder.parents[2] / "junit.xml").iter("testcase")
    found = {p["case"]: p for case in cases if (p := {e.get("name"): e.get("value") for e in case.iter("property")})}
    for shot in passed.shots:
        for key in ("verdict", "trip_time_s", "limit_s", "half_cycles", "limit_half_cycles"):
            assert found[shot["case"]].get(f"shot{shot['repeat']}.{key}", "None") == str(shot[key])
    assert found["9.9.2.2/series_arc/5A"]["shot1.limit_s"] == "0.5"


def test_two_workers_share_one_folder_and_give_the_same_shots(project, passed, hil):
    ran = project.pytest("-n", "2")
    assert (ran.status, ran.run["verdict"]) == (0, "pass")
    assert essence(ran.shots) == essence(passed.shots)
    assert hil("verify", ran.folder)[0] == 0


def test_a_dead_worker_leaves_the_run_unfinished(project):
    ran = project.pytest("-n", "1", TROUBLE="kill:13")
    assert (ran.status, ran.run["verdict"], ran.run["finished_at"]) == (1, "incomplete", None)


def test_a_deleted_test_file_makes_the_run_incomplete_and_red(project):
    (project.plan / "test_holding.py").unlink()
    (project.root / "test_other.py").write_text("def test_other(): pass")
    ran = project.pytest("test_other.py", "--ignore=elsewhere")
    assert (ran.status, ran.run["verdict"]) == (1, "incomplete")
    assert "first 9.9.5/neighbouring_arc/5A" in ran.output


def test_a_filtered_run_is_incomplete_but_green(project):
    ran = project.pytest(path="testplans/small/test_arcs.py::test_parallel")
    assert (ran.status, ran.run["verdict"], len(ran.shots)) == (0, "incomplete", 3)


def test_x_stops_at_a_failure_and_lf_plays_only_that_again(project):
    project.device(delay_s=0.6)
    first = project.pytest("-x")
    assert (first.status, first.run["verdict"], len(first.shots)) == (1, "fail", 6)
    project.device()
    again = project.pytest("--lf")
    assert (again.status, again.run["verdict"]) == (0, "incomplete")
    assert {shot["case"] for shot in again.shots} == {"9.9.2.2/series_arc/5A"}


def mark_every_test(project, mark):
    for file in project.plan.glob("test_*.py"):
        file.write_text(f"{file.read_text()}\nimport pytest\npytestmark = pytest.mark.{mark}\n")


def test_xfail_cannot_turn_a_failed_run_green(project):
    mark_every_test(project, "xfail")
    ran = project.pytest("-k", "series", DETECTOR="deaf")
    assert (ran.status, ran.run["verdict"]) == (1, "fail")


def test_a_plan_whose_tests_are_all_skipped_is_red(project):
    mark_every_test(project, "skip")
    ran = project.pytest()
    assert ran.status == 1
    assert "every test was skipped" in ran.output


def test_a_test_s_own_assertion_bars_a_pass(project):
    file = project.plan / "test_holding.py"
    file.write_text(file.read_text() + "    assert test_current == 0\n")
    ran = project.pytest()
    assert (ran.status, ran.run["verdict"]) == (1, "incomplete")
    assert "test_cross_talk[5A] failed outside its shots" in ran.run["shortfalls"][0]


def test_an_objection_of_the_bench_bars_a_pass(project):
    ran = project.pytest(TROUBLE="objection:0")
    assert (ran.status, ran.run["shortfalls"]) == (1, ["the scope's calibration has expired"])


def test_a_bench_error_is_retried_and_exclusions_are_named_on_the_cover(project, pdf_text):
    plan = project.plan / "plan.toml"
    plan.write_text(plan.read_text() + '[exclusions]\n"9.9.3" = "Left to the breaker"\n')
    project.device(opening_time_s=0)
    ran = project.pytest(TROUBLE="glitch:2")
    assert (ran.status, ran.run["verdict"]) == (0, "pass")
    assert [(s["repeat"], s["attempt"], s["verdict"]) for s in ran.shots[1:3]] == [(2, 1, "error"), (2, 2, "pass")]
    cover, *pages = pdf_text(ran.folder / "report.pdf")
    for words in ("PASS, WITH EXCLUSIONS", "9.9.3.1, 1 case: Left to the breaker", "detection time only"):
        assert words in cover
    assert "series_arc/2.5A, shot 2, attempt 1 the scope's reply was garbled" in " ".join(pages)


def test_several_plans_in_one_pytest_get_a_folder_each(project):
    ran = project.pytest(
        SHIPPED / "testplans/gbt31143", "-k", "parallel and 75A", "--hil-repeat=1", "-pno:cacheprovider"
    )
    assert ran.status == 0, ran.output
    assert sorted(folder.name.split("-")[1] for folder in ran.folders) == ["gbt31143", "small"]
    assert all((folder / "report.pdf").exists() for folder in ran.folders)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("device.toml", 'kind = "python"\ncolour = "red"', "unknown key `colour`"),
        ("detector.py", "import nothing_of_the_kind", "nothing_of_the_kind"),
        ("reports/laboratory.toml", 'logo = "device.toml"', "the `logo` must be a PNG or JPEG"),
    ],
)
def test_a_bad_file_gives_one_clear_message(project, file, text, message):
    (project.root / "reports").mkdir()
    (project.root / file).write_text(text)
    ran = project.pytest("-rN")
    assert ran.status != 0
    assert (ran.output.count(message), "Traceback" in ran.output, ran.folders) == (1, False, []), ran.output


def test_the_plugin_does_nothing_in_an_unrelated_run(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert {m for m in sys.modules if m.startswith('hil')} == {'hil', 'hil.plugin', 'hil.errors'}\n"
    )
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Verdict" not in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["test_other.py"]
