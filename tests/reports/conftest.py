"""A small project of a user's, and runs of its plan that several tests read."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from hil.cli import main

collect_ignore = ["project"]


@dataclass
class Ran:
    status: int
    output: str
    folders: list[Path]

    @property
    def folder(self):
        assert len(self.folders) == 1, self.output
        return self.folders[0]

    @property
    def run(self):
        return json.loads((self.folder / "run.json").read_bytes())

    @property
    def shots(self):
        return [json.loads(line) for line in (self.folder / "shots.jsonl").read_bytes().splitlines()]

    @property
    def evidence(self):
        """Each shot with its trace itself, in place of where that lies."""
        found = []
        for shot in self.shots:
            name, at = shot.pop("trace"), shot.pop("trace_at")
            with (self.folder / name).open("rb") as file:
                file.seek(at)
                found.append((json.dumps(shot), np.load(file).tobytes()))
        return sorted(found)


class Project:
    def __init__(self, root):
        self.root, self.plan = root, root / "testplans" / "small"
        shutil.copytree(Path(__file__).parent / "project", root, ignore=shutil.ignore_patterns("__pycache__"))
        self.device()

    def device(self, delay_s=0.2, name="Small AFDD", opening_time_s=0.01, entry="detector.py:Detector"):
        (self.root / "device.toml").write_text(
            f'name = {json.dumps(name)}\nkind = "python"\nentry = "{entry}"\nserial_number = "SN-0042"\n'
            f"rated_voltage_v = 230\nrated_current_a = 16\nmains_hz = 50\nopening_time_s = {opening_time_s}\n"
            f"[input]\nsample_rate_hz = 40_000\n[options]\ndelay_s = {delay_s}\n"
        )

    def command(self, *arguments):
        return [sys.executable, "-m", "pytest", "--hil-dut=device.toml", *map(str, arguments)]

    def pytest(self, *arguments, path="testplans/small", **environment):
        before = self.runs()
        done = subprocess.run(
            self.command(path, *arguments),
            cwd=self.root,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        return Ran(done.returncode, done.stdout + done.stderr, sorted(self.runs() - before))

    def resume(self, folder, *arguments, **environment):
        ran = self.pytest(f"--hil-resume={folder}", *arguments, **environment)
        return Ran(ran.status, ran.output, [folder, *ran.folders])

    def runs(self):
        return {path.parent for path in self.root.glob("reports/runs/*/run.json")}

    def replays(self):
        """The seed of each stimulus that reached the bench."""
        return list(map(int, (self.plan / "replays.log").read_text().split()))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a lab é")


@pytest.fixture(scope="session")
def passed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("passed") / "lab")
    return project.pytest("--junitxml=junit.xml")


@pytest.fixture(scope="session")
def failed(tmp_path_factory):
    """Late at 5 A, where the limit is 0.5 s. Its name would be markup anywhere, and needs three alphabets."""
    project = Project(tmp_path_factory.mktemp("failed") / "lab")
    project.device(delay_s=0.6, name="Müller & Łukasz <b>电弧 </script>")
    return project.pytest()


@pytest.fixture
def copy_of(tmp_path):
    return lambda ran, name="copy": Path(shutil.copytree(ran.folder, tmp_path / name))


@pytest.fixture
def hil(capsys):
    """`hil("verify", folder)` gives the exit status and all that was printed."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def pdf_text():
    """Each page as poppler reads it, with single spaces."""

    def read(path):
        done = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, check=True, encoding="utf-8")
        return [" ".join(page.split()) for page in done.stdout.split("\f")[:-1]]

    return read


@pytest.fixture
def write_run(passed, tmp_path):
    """A run folder like the passed one's, with other shots or other keys in its record."""

    def write(name, shots=None, **keys):
        (folder := tmp_path / "written" / name).mkdir(parents=True)
        (folder / "run.json").write_text(json.dumps(passed.run | {"id": name} | keys))
        lines = (json.dumps(shot) + "\n" for shot in (passed.shots if shots is None else shots))
        (folder / "shots.jsonl").write_text("".join(lines))
        return folder

    return write
