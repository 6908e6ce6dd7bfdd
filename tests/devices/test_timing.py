"""From a device's answer to `trip_at_s`: start-up time, back-dating and a processor's lag."""

from contextlib import closing

import numpy as np
import pytest

from hil.bench.virtual import VirtualBench
from hil.case import Stimulus
from hil.duts.device import load_device
from hil.duts.pace import Pace, Patience
from hil.errors import DeviceError
from hil.waveform import Waveform
from tests.devices.kit import ABOVE, RATE_HZ, current


@pytest.fixture
def replay(write_device, logs, opened):
    def on_bench(source=ABOVE, **keys):
        bench = opened.enter_context(closing(VirtualBench(load_device(write_device(source, **keys)), logs)))
        return lambda channels, **facts: bench.replay(
            Stimulus(Waveform(channels["current_a"], RATE_HZ), "simulated", (0, 16_000), **facts)
        )

    return on_bench


def trip_sample(capture):
    return int(capture.tripped.argmax()) if capture.tripped.any() else None


def test_a_device_is_deaf_while_it_starts_up(replay):
    play = replay(startup_time_s=0.05)
    assert trip_sample(play(current(at=1999), power_up=True)) is None
    assert trip_sample(play(current(at=2000), power_up=True)) == 2000
    assert trip_sample(play(current(at=1999))) == 1999
    assert trip_sample(play(current(1000, at=0), power_up=True)) is None


def test_a_backdated_trip_counts_from_the_end_of_its_block(replay):
    facts = {"arc_onset_s": 0.01, "deadline_s": 2000 / RATE_HZ}
    capture = replay(ABOVE.replace("return over[0]", "return 0"))(current(at=2100), **facts)
    assert trip_sample(capture) == 2399
    assert "backdated" in capture.notes[0]


def test_an_honest_trip_at_the_limit_stands(replay):
    capture = replay()(current(at=1990), arc_onset_s=0.01, deadline_s=2000 / RATE_HZ)
    assert (trip_sample(capture), capture.notes) == (1990, ())


def test_a_slow_board_trips_late_and_cannot_pass_a_hold(replay):
    play = replay(ABOVE.replace("self.seen += len(current_a)", "time.sleep(0.022)"), kind="pi", stand_in=True)
    capture = play(current(at=3900), arc_onset_s=0.05, deadline_s=0.1)
    assert trip_sample(capture) >= (0.02 + 5 * 0.022) * RATE_HZ - 1  # after the signal has ended
    assert "the processor answered" in capture.notes[0]
    with pytest.raises(DeviceError, match="cannot keep up"):
        play(current())


@pytest.mark.parametrize(
    ("busy_ms", "answered_ms"), [([1, 1, 1], 30), ([25, 1, 1], 36), ([12, 1, 3], 32), ([15, 15, 15], 54)]
)
def test_backlog_builds_up_and_drains(busy_ms, answered_ms):
    pace = Pace(1000)  # blocks of ten samples, whose last ones come at 9, 19 and 29 ms
    for busy in busy_ms:
        pace.add(10, busy / 1000)
    assert np.isclose(0.022 + pace.response(22).lag_s, answered_ms / 1000)


def test_silences_between_answers_add_up_too():
    patience = Patience("it")
    for _ in range(12):
        patience.check()
        patience.lost(DeviceError("silent"))
        patience.answered()
    with pytest.raises(DeviceError, match="after 12 silences"):
        patience.check()
