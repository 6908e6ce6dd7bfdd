"""What is asked of a bench after each kind of shot, with a player that gives scripted answers."""

from types import SimpleNamespace

import numpy as np
import pytest

from hil.bench import probes
from hil.bench.programme import Programme
from hil.bench.take import Take
from hil.bench.witness import Witness
from hil.duts.terminals import TripSignal
from hil.errors import BenchError, DeviceError
from hil.measure.trip_line import Edge, NotIdle

PLAYED = Programme({"current_a": np.zeros(1000, np.float32)}, 1000)
ARC, HOLD = SimpleNamespace(arc_onset_s=0.25), SimpleNamespace(arc_onset_s=None)


def take(trip_at_s=None, width_s=0.0, **keys):
    return Take(None, 1.0, None if trip_at_s is None else Edge(1 + trip_at_s, width_s), **keys)


class Player:
    def __init__(self, *answers, contacts_measured=False, conducts=False, **trip):
        self.answers, self.asked, self.conducts = list(answers), [], conducts
        self.device_file = SimpleNamespace(contacts_measured=contacts_measured)
        self.terminals = SimpleNamespace(trip=TripSignal(**trip))
        self.reader = SimpleNamespace(read=lambda programme, record: None)

    def programme(self, stimulus):
        return stimulus

    def take(self, programme, *, reset):
        self.asked.append((getattr(programme, "duration_s", programme), reset))
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return take(0.5 if answer else None), None

    record = take


@pytest.fixture(autouse=True)
def named_probes(monkeypatch):
    monkeypatch.setattr(probes, "plain_arc", lambda device: "plain arc")
    monkeypatch.setattr(probes, "sine", lambda player: "sine")
    monkeypatch.setattr(probes, "conducts", lambda player: player.conducts)


def after_a_trip(player):
    witness = Witness(player)
    assert witness.vouch(ARC, PLAYED, take(0.5))[0].trip_at_s == 0.5
    return witness


@pytest.mark.parametrize("stimulus", [ARC, HOLD])
def test_silence_is_believed_once_the_device_trips_with_no_reset(stimulus):
    first, silent = Player(True), take()
    assert Witness(first).vouch(stimulus, PLAYED, silent) == (silent, [])
    assert first.asked == [("plain arc", False)]
    assert after_a_trip(later := Player(True)).vouch(stimulus, PLAYED, silent) == (silent, [])
    assert later.asked == [(0.8, False)]
    assert after_a_trip(fickle := Player(False, True)).vouch(stimulus, PLAYED, silent) == (silent, [])
    assert fickle.asked == [(0.8, False), ("plain arc", False)]
    with pytest.raises(DeviceError, match="no longer trips"):
        after_a_trip(Player(False, False)).vouch(stimulus, PLAYED, silent)


def test_a_device_that_was_never_seen_to_trip_passes_no_hold():
    with pytest.raises(DeviceError, match="proves nothing"):
        Witness(Player(False)).vouch(HOLD, PLAYED, take())
    assert "never been seen" in Witness(Player(False)).vouch(ARC, PLAYED, take())[1][0]


@pytest.mark.parametrize(
    ("stimulus", "error", "kind"),
    [(HOLD, BenchError, BenchError), (HOLD, NotIdle, DeviceError), (ARC, BenchError, DeviceError)],
)
def test_an_error_while_proving_gives_no_second_chance_to_a_device_that_may_have_failed(stimulus, error, kind):
    with pytest.raises(kind, match="while proving") as raised:
        Witness(Player(error("broken"))).vouch(stimulus, PLAYED, take())
    assert raised.type is kind


def test_a_trip_after_the_end_of_the_signal_passes_nothing():
    assert Witness(Player()).vouch(ARC, PLAYED, take(1.001))[0].trip is None
    assert Witness(Player()).vouch(ARC, PLAYED, take(1.0))[0].trip_at_s == 1
    with pytest.raises(DeviceError, match="just after the signal ended"):
        Witness(Player()).vouch(HOLD, PLAYED, take(1.001))


@pytest.mark.parametrize("doubtful", [take(0.25, 0.002), take(0.26, 0.021), take(0.5, compared=False)])
def test_a_trip_that_may_have_come_before_the_arc_is_an_error(doubtful):
    with pytest.raises(DeviceError, match="if the arc had begun"):
        Witness(Player()).vouch(ARC, PLAYED, doubtful)
    assert Witness(Player()).vouch(ARC, PLAYED, take(0.26, 0.019))[1] == []


@pytest.mark.parametrize("stimulus", [ARC, HOLD])
def test_an_unwanted_trip_stands_and_is_no_proof(stimulus):
    witness = Witness(Player())
    assert witness.vouch(stimulus, PLAYED, early := take(0.2, compared=False)) == (early, [])
    assert witness.proof is None


def test_a_current_that_stopped_is_a_break_only_if_the_breaker_is_open_and_the_amplifier_alive():
    with pytest.raises(BenchError, match="breaker is closed"):
        after_a_trip(Player(contacts_measured=True, conducts=True))
    with pytest.raises(BenchError, match="dead"):
        after_a_trip(player := Player(BenchError("dead"), contacts_measured=True))
    assert player.asked == [("sine", True)]


@pytest.mark.parametrize(
    ("trip", "is_checked"),
    [
        ({"idle_v": 3.3, "tripped_v": 0}, True),
        ({"idle_v": -5, "tripped_v": 0}, True),
        ({"idle_v": 0, "tripped_v": -5}, False),
        ({"idle_v": 3.3, "tripped_v": 0, "signal": "pulse", "pulse_s": 0.01}, False),
    ],
)
def test_a_last_trip_that_a_broken_wire_would_mimic_is_seen_to_clear(trip, is_checked):
    Witness(player := Player(False, **trip)).see_last_trip_clear()
    assert player.asked == []
    after_a_trip(player).see_last_trip_clear()
    assert player.asked == [("sine", True)] * is_checked
