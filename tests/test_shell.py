"""Commands as Windows needs them."""

import subprocess
import sys

import pytest

from hil.shell import command_line, located


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (r"plans\test_arcs.py::test_arc[2.5A-B]", r"plans\test_arcs.py::test_arc[2.5A-B]"),
        (r"--hil-dut=C:\R&D\Gerät.toml", r'"--hil-dut=C:\R&D\Gerät.toml"'),
        ("test_load[(a,b);c]", '"test_load[(a,b);c]"'),
        ("C:\\my runs\\", r'"C:\my runs\\"'),
        (r"a\"b", r'"a\\\"b"'),
        ("", '""'),
    ],
)
def test_a_word_is_quoted_if_cmd_or_powershell_would_act_on_it(word, written, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = command_line(["pytest", word])
    assert line == f"pytest {written}"


def test_a_program_is_found_from_its_folder_or_on_the_path(tmp_path):
    (tmp_path / "flash").write_text('#!/bin/sh\nexit "$1"')
    (tmp_path / "flash").chmod(0o755)
    assert subprocess.run(located(["./flash", "7"], tmp_path)).returncode == 7
    assert subprocess.run(located(["sh", "-c", "exit 8"], tmp_path)).returncode == 8
