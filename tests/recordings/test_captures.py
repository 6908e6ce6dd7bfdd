"""`hil judge` on captures of a 10 A arc that begins at 0.205 s. Its limit is 250 ms."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from hil.errors import InputError
from hil.recordings import real_test
from hil.recordings.onset import Onset
from hil.recordings.read import read_recording
from hil.recordings.real_test import Setup, judge_capture
from hil.recordings.source import Source
from hil.standards.readings import Limits
from hil.standards.standard import load_standard
from tests.recordings.signals import RATE_HZ, arc, sine, times, write_csv

ONSET_S = 0.205
AFTER_S = times(0.8) - ONSET_S
GAP, LINE = {"arc_voltage_channel": "gap"}, {"trip_channel": "line"}


def channels(break_s=9, trip_s=9, out_s=9, rms=10):
    """The contacts open, the trip line falls and the arc goes out by itself this long after the onset."""
    current, gap = arc(0.8, ONSET_S, rms)
    closed, out = break_s > AFTER_S, out_s <= AFTER_S
    noise = np.random.default_rng(0).normal(0.3, 1, (3, len(current)))
    return {
        "current_a": current * closed * ~out + 0.05 * noise[0],
        "gap": np.where(out, sine(0.8, 230), gap) * closed + noise[1],
        "line": 3.3 * (trip_s > AFTER_S) + 0.05 * noise[2],
    }


@pytest.fixture
def judged(tmp_path):
    def judge(signals, **setup):
        np.savez(tmp_path / "capture.npz", sample_rate_hz=RATE_HZ, **signals)
        limits = Limits.of(load_standard("iec62606"), "cable", None, None)
        return judge_capture(Source(read_recording(tmp_path / "capture.npz")), Setup(**setup), limits)[0]

    return judge


@pytest.mark.parametrize("setup", [GAP, LINE, GAP | LINE])
@pytest.mark.parametrize(("break_s", "verdict"), [(0.101, "pass"), (0.251, None), (0.301, "fail")])
def test_the_break_time_runs_to_the_end_of_the_current(judged, setup, break_s, verdict):
    shot = judged(channels(break_s, break_s - 0.02), **setup)
    assert shot.verdict == (verdict or "inconclusive")
    assert abs(shot.trip_time_s - break_s) <= shot.uncertainty_s < (0.011 if setup is LINE else 0.001)
    assert shot.test_current_a == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize("setup", [GAP, LINE, GAP | LINE])
@pytest.mark.parametrize(("out_s", "verdict"), [(0.1, "inconclusive"), (0.4, "fail"), (9, "fail")])
def test_an_arc_that_goes_out_by_itself_is_no_trip(judged, setup, out_s, verdict):
    shot = judged(channels(out_s=out_s), **setup)
    assert (shot.verdict, shot.trip_time_s) == (verdict, None)


def test_lost_half_waves_before_the_break_do_not_shorten_it(judged):
    shot = judged(channels(break_s=0.29, out_s=0.2), **GAP)
    assert (shot.verdict, shot.trip_time_s) == ("fail", pytest.approx(0.29, abs=0.001))


def test_a_trip_line_with_current_still_flowing_needs_an_opening_time(judged):
    assert judged(channels(trip_s=0.1), **GAP, **LINE).verdict == "fail"
    shot = judged(channels(trip_s=0.1), **GAP, **LINE, opening_time_ms=12)
    assert (shot.verdict, shot.trip_time_s) == ("pass", pytest.approx(0.112, abs=3e-4))


def test_a_spike_on_the_trip_line_is_no_trip(judged):
    signals = channels()
    signals["line"][5000:5004] = -20
    assert judged(signals, **GAP, **LINE, opening_time_ms=10).verdict == "fail"


def test_a_trip_before_the_arc_fails(judged):
    shot = judged(channels(0.02, -0.01), **GAP, **LINE)
    assert (shot.verdict, "before the arc" in shot.reason) == ("fail", True)


@pytest.mark.parametrize(("break_s", "count", "verdict"), [(0.092, 10, "pass"), (0.102, 11, "fail")])
def test_a_parallel_arc_is_counted(judged, break_s, count, verdict):
    signals = channels(break_s, break_s - 0.01, rms=85)
    signals["current_a"] *= AFTER_S >= 0
    shot = judged(signals, **GAP, **LINE, prospective_current=100)
    assert (shot.half_cycles, shot.limit_half_cycles, shot.verdict) == (count, 10, verdict)
    with pytest.raises(InputError, match="give --prospective-current"):
        judged(signals, **GAP, **LINE)


def test_an_onset_that_is_proposed_late_hides_no_half_cycle(judged, monkeypatch):
    monkeypatch.setattr(real_test, "proposed_onset", lambda *_: Onset(ONSET_S + 0.008, 0.01, "late"))
    signals = channels(0.102, 0.092, rms=85)
    signals["current_a"] *= AFTER_S >= 0
    shot = judged(signals, **LINE, prospective_current=100)
    assert (shot.half_cycles, shot.verdict) == (11, "inconclusive")


def test_a_small_load_that_runs_on_after_a_parallel_arc_shows_that_nothing_opened(judged):
    signals = channels(0.05, 0.04, rms=400)
    signals["current_a"] = signals["current_a"] * (AFTER_S >= 0) + sine(0.8, 3)
    assert judged(signals, **GAP, **LINE, prospective_current=500).verdict == "inconclusive"


def test_a_capture_that_begins_in_the_arc_has_no_onset(judged):
    with pytest.raises(InputError, match="arcing from its start"):
        judged({name: samples[6000:] for name, samples in channels(0.3).items()}, **GAP)


def test_a_given_onset_replaces_the_proposed_one(judged):
    shot = judged(channels(0.201), **GAP, arc_onset_s=0.105)
    assert (shot.verdict, shot.trip_time_s) == ("fail", pytest.approx(0.301, abs=1e-3))
    assert (shot.uncertainty_s < 1e-3, "the onset was given" in shot.notes) == (True, True)


@pytest.mark.parametrize("onset_s", [-0.001, 0.791])
def test_a_given_onset_lies_within_the_capture(judged, onset_s):
    with pytest.raises(InputError, match="no arc begins in it"):
        judged(channels(0.1), **GAP, arc_onset_s=onset_s)


def test_a_capture_with_no_arc_is_refused(judged):
    with pytest.raises(InputError, match="no arc begins in it"):
        judged({"current_a": sine(0.8), "gap": np.zeros_like(AFTER_S)}, **GAP)


def test_a_stated_uncertainty_widens_the_guard_band(judged):
    shot = judged(channels(0.241), **GAP, test_current=10, uncertainty_ms=20)
    assert (shot.verdict, shot.uncertainty_s) == ("inconclusive", pytest.approx(0.02, abs=1e-4))


def test_a_given_current_sets_the_limit_and_has_no_uncertainty(judged):
    shot = judged(channels(0.201), **GAP, test_current=16)
    assert (shot.verdict, shot.limit_s, shot.limit_uncertainty_s) == ("fail", 0.15, 0)
    assert any(note.startswith("the test current was given; the capture shows 10") for note in shot.notes)


@pytest.mark.parametrize(
    ("current_a", "trip_s", "verdict"), [(2.5, 0.08, "pass"), (2.49, 0.08, "not_applicable"), (2.49, -0.01, "fail")]
)
def test_under_the_lowest_current_only_a_trip_before_the_arc_is_judged(judged, current_a, trip_s, verdict):
    assert judged(channels(0.101, trip_s), **GAP, **LINE, test_current=current_a).verdict == verdict


def test_a_parallel_arc_too_small_to_be_counted_is_no_pass(judged):
    shot = judged(channels(0.301, 0.281), **GAP, **LINE, prospective_current=500)
    assert (shot.verdict, shot.half_cycles, "--amps-per-unit" in shot.reason) == ("inconclusive", 0, True)


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        (channels(out_s=0.1), "the arc went out after 10"),
        (channels(), "; current still flows in the last cycle$"),
        (channels(trip_s=0.1), "the trip line changed, but .* give --opening-time-ms$"),
    ],
)
def test_the_reason_says_why_no_break_was_seen(judged, signals, cause):
    assert re.search(cause, judged(signals, **GAP, **LINE).reason)


def test_a_trip_line_in_millivolts_must_swing_as_far_as_one_in_volts(tmp_path):
    signals = channels(trip_s=0.1)
    signals["line (mV)"] = signals.pop("line") * 100
    source = Source(read_recording(write_csv(tmp_path / "capture.csv", **signals)))
    limits = Limits.of(load_standard("iec62606"), "cable", None, None)
    assert judge_capture(source, Setup(**GAP, **LINE, opening_time_ms=10), limits)[0].verdict == "fail"


def test_the_command_stores_a_run_with_its_report(hil, tmp_path):
    files = [write_csv(tmp_path / f"{break_s}.csv", **channels(break_s)) for break_s in (0.101, 0.301)]
    options = ["--standard", "iec62606", "--arc-voltage-channel", "gap", "--device", "Sample 7", "--out", tmp_path]
    done = hil("judge", *files, *options, "--json")
    assert (done.status, [shot["verdict"] for shot in done.json["shots"]]) == (1, ["pass", "fail"])
    report = Path(done.json["report"])
    assert json.loads(report.with_name("run.json").read_bytes())["verdict"] == "fail"
    assert "Sample 7" in PdfReader(report).pages[0].extract_text()
    assert hil("verify", report.parent).status == 0
