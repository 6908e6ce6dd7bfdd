"""Runs plans as a user does: in a pytest of their own."""

import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@dataclass
class PlanRun:
    status: int
    output: str
    folder: Path | None

    @property
    def run(self):
        assert self.folder, self.output
        return json.loads((self.folder / "run.json").read_text(encoding="utf-8"))

    @property
    def shots(self):
        assert self.folder, self.output
        return [json.loads(line) for line in (self.folder / "shots.jsonl").read_bytes().splitlines()]


@pytest.fixture
def run_plan(tmp_path):
    """`run_plan("testplans/iec62606", "-k", "sudden", dut=path)`; keywords become --hil- options."""
    out = tmp_path / "runs"

    def run(*arguments, cwd=ROOT, timeout=600, **options):
        before = set(out.glob("*/run.json"))
        words = [f"--hil-{name}={value}" for name, value in {"out": out, **options}.items()]
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, arguments), *words]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=timeout)
        new = set(out.glob("*/run.json")) - before
        return PlanRun(done.returncode, done.stdout + done.stderr, min(new).parent if new else None)

    return run


@pytest.fixture
def write_device(tmp_path):
    """Writes `source`, which defines `Detector`, and a device file for it. `input` is extra lines of [input]."""

    def write(source, name="device", input="", sample_rate_hz=40_000, **keys):
        (tmp_path / f"{name}.py").write_text("import numpy as np\n" + textwrap.dedent(source))
        keys = {
            "name": name,
            "kind": "python",
            "entry": f"{name}.py:Detector",
            "rated_voltage_v": 230,
            "rated_current_a": 16,
            "mains_hz": 50,
            "opening_time_s": 0.01,
            **keys,
        }
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
        path = tmp_path / f"{name}.toml"
        path.write_text("\n".join([*lines, "[input]", f"sample_rate_hz = {sample_rate_hz}", input]))
        return path

    return write


@pytest.fixture
def shared_data():
    """Other people's recordings, which are no part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
