"""A run that is cut short loses no shot, never passes, and can be continued."""

import pytest

from hil.results.folder import RunFolder


@pytest.mark.parametrize(
    ("trouble", "workers"),
    [("kill:5", "0"), ("interrupt:5", "2"), ("full:5", "0")],
    ids=["kill", "ctrl-c", "full disk"],
)
def test_resuming_gives_the_shots_of_an_unbroken_run(project, passed, hil, pdf_text, trouble, workers):
    broken = project.pytest("--capture=no", TROUBLE=trouble)
    assert broken.status != 0
    assert "Traceback" not in broken.output
    assert (broken.shots, broken.run["verdict"]) == (passed.shots[:4], "incomplete")
    with (broken.folder / "shots.jsonl").open("ab") as file:
        file.write(b'{"case":"9.9.2.2/ser' * (trouble == "kill:5"))

    assert hil("report", broken.folder)[0] == 0
    assert "INCOMPLETE" in pdf_text(broken.folder / "report.pdf")[0]

    resumed = project.resume(broken.folder, "-n", workers)
    assert (resumed.status, resumed.run["verdict"], len(resumed.run["resumed_at"])) == (0, "pass", 1)
    assert resumed.evidence == passed.evidence
    assert len(project.replays()) == 15 + 1
    assert hil("verify", resumed.folder)[0] == 0
    assert "was interrupted, and resumed" in " ".join(pdf_text(resumed.folder / "report.pdf"))


@pytest.mark.parametrize(
    ("mood", "verdict", "run_verdict"), [("deaf", "fail", "fail"), ("raises", "error", "incomplete")]
)
def test_a_device_gets_no_second_chance(project, mood, verdict, run_verdict):
    broken = project.pytest("--hil-seed=7", TROUBLE="kill:2", DETECTOR=mood)
    resumed = project.resume(broken.folder)
    assert [shot["verdict"] for shot in resumed.shots] == [verdict] + ["pass"] * 14
    assert (resumed.status, resumed.run["verdict"], resumed.run["seed"]) == (1, run_verdict, 7)
    assert project.replays().count(resumed.shots[0]["seed"]) == 1


def test_shots_that_a_broken_bench_spoilt_are_played_again(project):
    broken = project.pytest(TROUBLE="unplugged:15")
    assert (broken.status, broken.run["shortfalls"]) == (1, ["1 shot in error"])
    resumed = project.resume(broken.folder)
    assert [(shot["attempt"], shot["verdict"]) for shot in resumed.shots[14:]] == [
        (1, "error"),
        (2, "error"),
        (3, "pass"),
    ]
    assert (resumed.status, resumed.run["verdict"]) == (0, "pass")


def test_another_firmware_bench_or_seed_is_refused_and_nothing_changes(project, passed, copy_of, hil):
    folder = copy_of(passed)
    (project.root / "bench.toml").write_text('name = "Another"\nkind = "virtual"')
    with (project.root / "detector.py").open("a") as file:
        file.write("print('mended', flush=True)\n")
    ran = project.resume(folder, "--hil-bench=bench.toml", "--hil-seed=1")
    assert ran.status != 0
    assert "not the same firmware or device file, bench, seed" in ran.output
    assert hil("verify", folder)[0] == 0


def test_a_run_that_was_edited_is_refused(project, failed, copy_of):
    shots = (folder := copy_of(failed)) / "shots.jsonl"
    shots.write_bytes(b"".join(line for line in shots.read_bytes().splitlines(True) if b'"fail"' not in line))
    ran = project.resume(folder)
    assert (ran.status, "shots.jsonl was changed" in ran.output) == (4, True)


def test_a_run_that_is_still_going_is_left_alone(project, passed, copy_of, hil):
    with RunFolder(folder := copy_of(passed)).held():
        assert "is still being run" in project.resume(folder).output
        assert hil("report", folder) == (2, f"hil: {folder} is still being run\n")
