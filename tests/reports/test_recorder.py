"""A shot and its trace reach the disk before the next shot, or the run cannot pass."""

from contextlib import closing

import numpy as np
import pytest

from hil.results.folder import RunFolder
from hil.results.recorder import Recorder
from hil.results.records import Shot
from hil.results.trace import Trace
from hil.waveform import Waveform


def test_no_shot_is_played_until_the_one_before_is_on_the_disk(project):
    ran = project.pytest("--hil-repeat=1", TROUBLE="count flushes:0")
    assert (ran.status, len(ran.shots)) == (0, 5), ran.output


@pytest.mark.parametrize("shot", [4, 15], ids=["in the middle", "the last"])
def test_a_flush_that_fails_bars_a_pass(project, shot):
    ran = project.pytest(TROUBLE=f"bad disk:{shot}")
    assert (ran.status != 0, ran.run["verdict"], len(project.replays())) == (True, "incomplete", shot)
    assert "Input/output error" in ran.output


def test_a_trace_lost_to_a_power_cut_is_never_taken_for_a_later_one(passed, copy_of):
    folder = RunFolder(copy_of(passed))

    def record(level_a):
        ramp = Waveform(np.arange(2000, dtype=np.float32) + level_a, 10_000)
        with closing(Recorder(folder)) as recorder:
            return recorder.add(Shot(case="c", expect="hold", verdict="pass", reason=""), Trace.of(ramp, 0, None, None))

    lost = record(0)
    (folder.path / lost.trace).write_bytes(b"")
    later = record(7)
    with pytest.raises(ValueError, match="EOF"):
        Trace.load(folder.path / lost.trace, lost.trace_at)
    trace = Trace.load(folder.path / later.trace, later.trace_at)
    assert (trace.outline_a.tolist(), trace.outline_s) == ([[7 + n, 8 + n] for n in range(0, 2000, 2)], (0, 0.2))
