import os
import subprocess
import sys

import numpy as np
import pytest

from hil.cli import main
from tests.conftest import ROOT


@pytest.mark.parametrize("scenario", sorted((ROOT / "fixtures/scenarios").glob("*.toml")), ids=lambda path: path.stem)
def test_simulate_writes_current_and_voltage(scenario, tmp_path):
    assert main(["simulate", str(scenario), "-o", str(tmp_path / "out.npz")]) == 0
    with np.load(tmp_path / "out.npz") as saved:
        assert saved["sample_rate_hz"] == 100_000
        assert saved["voltage_v"].std() == pytest.approx(225, abs=6)
        assert len(saved["current_a"]) == len(saved["voltage_v"])


def test_bad_input_is_one_line_and_status_2(tmp_path, capsys):
    assert main(["simulate", str(tmp_path / "none.toml"), "-o", str(tmp_path / "out.npz")]) == 2
    assert capsys.readouterr().err == f"hil: {tmp_path / 'none.toml'}: No such file or directory\n"


def test_init_writes_a_project_whose_edits_count_and_never_overwrites(tmp_path, run_plan):
    project = tmp_path / "mein Prüfstand"
    assert main(["init", str(project)]) == 0
    conditions = project / "fixtures/conditions.toml"
    conditions.write_text(conditions.read_text().replace("[0.3, 0.6]", "[0.9, 0.9]"))
    assert main(["init", str(project)]) == 0
    run = run_plan("testplans/iec62606", "-k", "sudden and 10A", cwd=project)
    assert [round(shot["arc_onset_s"], 2) for shot in run.shots] == [0.9] * 3


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}  # what a pipe gets on Windows
    done = subprocess.run([sys.executable, "-m", "hil", "init", "试验 Ω"], cwd=tmp_path, env=env, capture_output=True)
    assert (done.returncode, done.stdout.decode().partition(":")[0]) == (0, "试验 Ω")


def test_help_imports_nothing_heavy():
    code = "import sys, hil.cli\ntry: hil.cli.main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "simulate" in done.stdout
    assert not {"numpy", "pydantic", "pytest", "rich"} & set(done.stderr.split())
