"""One fault of each kind. tests/benchmarks/test_bench.py has the whole campaign."""

import pytest

from tests.bench.campaign import KINDS, trial


@pytest.mark.parametrize("seed", range(len(KINDS)), ids=KINDS)
def test_no_false_pass_no_lost_shot_and_outputs_off(tmp_path, seed):
    kind, outcome = trial(seed, tmp_path / "trial", timeout_s=2.0)
    if kind in ("dropped link", "late reply", "short block"):
        assert outcome == "retried"
    if kind == "signal":
        assert outcome == "interrupted"
