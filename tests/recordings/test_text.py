"""Delimited text, as scopes write it and as spreadsheets write it again."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from hil.errors import InputError
from hil.recordings import read, table
from hil.recordings.labelled import load_labelled
from hil.recordings.read import read_recording
from tests.recordings.signals import rms, sine, times, write_manifest

VALUES = sine(0.1, rate_hz=5000, phase=0.3).round(4)
TIMES = times(0.1, 5000)


def rows(form, *columns):
    return "".join(form.format(*row) + "\n" for row in zip(*(columns or (TIMES, VALUES)), strict=True))


def german(text):
    return text.replace(",", ";").replace(".", ",")


def stamped(form, start="2024-12-31 23:59:59.95"):
    stamps = [datetime.fromisoformat(start) + timedelta(seconds=t) for t in TIMES.tolist()]
    return "Time,Current (A)\n" + rows(f"{{:{form}}},{{:.4f}}", stamps, VALUES)


CLEAN = "Time (s),Current (A)\n" + rows("{:.4f},{:.4f}")
SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": german(CLEAN),
    "tabs and decimal commas": german(CLEAN).replace(";", "\t"),
    "spaces and decimal commas": german(CLEAN).replace(";", " "),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', german(CLEAN)).replace(";", ","),
    "aligned": "  Time (s)   Current (A)\n" + rows("{:10.4f} {:12.4f}"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "windows": CLEAN.replace("\n", "\r\n") + "\x1a",
    "upper case": CLEAN.upper(),
    "titles": "sep=,\nArc test, bench 2\n2024\n,\n" + CLEAN,
    "empty rows": CLEAN.replace("0\n", "0\n\n,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "ms and mA": "TIME [MS];CURRENT [MA]\n" + german(rows("{:.1f},{:.1f}", TIMES * 1e3, VALUES * 1e3)),
    "units below": "Time,Current\n(µs),(A)\n" + rows("{:.0f},{:.4f}", TIMES * 1e6, VALUES),
    "time last": "current_a,t/s\n" + rows("{1:.4f},{0:.4f}"),
    "an index too": ",time_s,Current in A\n" + rows("{},{:.4f},{:.4f}", range(500), TIMES, VALUES),
    "a remark on each row": "Time (s),Current (A),Remark\n" + rows("{:.4f},{:.4f},all well"),
    "ISO dates, over midnight": stamped("%Y-%m-%dT%H:%M:%S.%f+01:00"),
    "German dates": german(stamped("%d/%m/%Y %H:%M:%S.%f")).replace("/", "."),
    "a clock of 12 hours": stamped("%m/%d/%y %I:%M:%S.%f %p", "2024-01-02 12:59:59.95"),
    "dates and times apart": "Date," + stamped("%d %b %Y,%H:%M:%S.%f").replace("0\n", "0\n\n"),
    "whole seconds and a stated rate": "Sample rate: 5 kHz\n" + stamped("%H:%M:%S"),
    "a stated rate": "Sample rate: 5 kHz\nCurrent (A)\n" + rows("{1:.4f}"),
    "one column with decimal commas": "Sample Interval (ms);0,2\nCurrent (A)\n" + german(rows("{1:.4f}")),
}


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "scope.csv").write_bytes(text.encode(encoding))
    return path


@pytest.fixture(params=["in Python", "by polars"])
def either_parser(request, monkeypatch):
    if request.param == "by polars":
        monkeypatch.setattr(table, "SMALL_CHARS", 0)
        monkeypatch.setattr(table, "PIECE_CHARS", 2000)


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_current(tmp_path, spelling):
    saved(tmp_path, SPELLINGS[spelling])
    current = load_labelled(write_manifest(tmp_path / "m.toml", file="scope.csv", channel="current")).current
    assert current.rate_hz == pytest.approx(5000)
    assert current.samples == pytest.approx(VALUES, abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("title", ["", "\n", "Prüfung bei 23 °C\n"])
def test_encodings(tmp_path, encoding, title):
    text = f"{title}Zeit (µs);Strom (A)\n" + german(rows("{:.0f},{:.4f}", TIMES * 1e6, VALUES))
    (channel,) = read_recording(saved(tmp_path, text, encoding)).channels
    assert (channel.name, channel.unit, channel.rate_hz) == ("Strom", "A", 5000)


LAYOUTS = {
    "Rigol DHO": ("CH1(V),t0 = -5.0e-02s,tInc = 2.0e-04,\n" + rows("{1:e},,"), "CH1"),
    "Rigol MSO5000": ("Time(s),CH1V\n" + rows("{:e},{:e}"), "CH1"),
    "Rigol, from a later point": (
        "X,CH2,Start,Increment,\nSequence,Volt,-5e-02,2e-04\n" + rows("{},{:e},", range(22, 522), VALUES),
        "CH2",
    ),
    "Siglent SDS": (
        "Record Length,Analog:500\nSample Interval,CH1:0.0002\nVertical Units,CH1:V\nModel Number,SDS1104X-E\n"
        "Source,CH1\nSecond,Value\n" + rows("{:e},{:e}"),
        "CH1",
    ),
    "Siglent SDS, older": (
        "Record Length,Analog:500\nSample Rate,5000.0\nHorizontal Scale, 0.010\nSecond,Volt\n" + rows("{:f},{:f}"),
        "column 1",
    ),
    "Keysight Infiniium": ("Revision:,0\nXInc:,2E-4\nYUnits:,Volt\nData:,\n" + rows("{:e},{:e}"), "column 1"),
    "Tektronix MDO": (
        "Model,MDO3024\nPoint Format,Y\nSample Interval,0.0002\nVertical Units,V\n,\nLabel,\nTIME,CH3\n"
        + rows("{:e},{:e}"),
        "CH3",
    ),
    "Rohde & Schwarz RTB": ("in s,C1 in V\n" + rows("{:E},{:E}"), "C1"),
    "PicoScope": (german("Zeit,Kanal A\n(ms),(V)\n\n" + rows("{:.8f},{:.8f}", TIMES * 1e3, VALUES)), "Kanal A"),
    "LeCroy": (
        "LECROYHDO4034,12345,Waveform\nSegments,1,SegmentSize,500\nSegment,TrigTime,TimeSinceSegment1\n"
        "#1,01-Jan-2024 10:00:00,0\nTime,Ampl\n" + rows("{:e},{:e}"),
        "Ampl",
    ),
}


@pytest.mark.parametrize("scope", LAYOUTS)
def test_scope_layouts(tmp_path, scope):
    text, name = LAYOUTS[scope]
    (channel,) = read_recording(saved(tmp_path, text)).channels
    assert (channel.name, channel.unit, channel.rate_hz) == (name, None if scope == "LeCroy" else "V", 5000)
    assert channel.samples == pytest.approx(VALUES, abs=1e-5)


def test_times_that_are_printed_too_coarsely_still_give_the_rate(tmp_path):
    text = "time_s,current_a\n" + rows("{:.4f},{:.3f}", times(1, 44_100), sine(1, rate_hz=44_100))
    assert read_recording(saved(tmp_path, text)).channels[0].rate_hz == pytest.approx(44_100, rel=1e-4)


def test_clock_times_in_milliseconds_give_the_rate_of_a_short_record(tmp_path):
    text = re.sub(r"\d{3},", ",", stamped("%H:%M:%S.%f"))  # first to last, they give 5040 Hz
    assert read_recording(saved(tmp_path, text)).channels[0].rate_hz == pytest.approx(5000, rel=2e-4)


def test_a_manifests_rate_wins_over_clock_times(tmp_path):
    saved(tmp_path, stamped("%H:%M:%S.%f"))
    manifest = write_manifest(tmp_path / "m.toml", file="scope.csv", sample_rate_hz=6000)
    assert load_labelled(manifest).current.rate_hz == 6000


def test_a_signal_that_begins_by_rising_is_not_taken_for_time(tmp_path):
    slow = sine(0.05, rate_hz=200_000)
    first, second = read_recording(saved(tmp_path, rows("{:.6f},{:.6f}", slow, -slow))).channels
    assert (first.rate_hz, first.samples[1000], second.samples[1000]) == (None, *np.float32([14.142136, -14.142136]))


def edited(line, text):
    lines = CLEAN.splitlines(keepends=True)
    return "".join([*lines[: line - 1], text, *lines[line:]])


FAULTS = {
    "a lost row": (edited(200, ""), "gap of 0.0004 s after sample 198"),
    "a doubled row": (edited(200, 2 * CLEAN.splitlines(keepends=True)[199]), "repeats at sample 200"),
    "two captures": (CLEAN + CLEAN.partition("\n")[2], "backwards at sample 501"),
    "a drifting clock": ("t (s),current_a\n" + rows("{:.7f},{}", TIMES + TIMES**2, VALUES), "uneven"),
    "NaN": (edited(52, "0.0100,NaN\n"), r"1 samples that are missing \(NaN\) or out of range, the first at 0.01 s"),
    "an empty cell": (edited(52, "0.0100,\n"), "missing"),
    "over range": (edited(52, "0.0100,9.9E+37\n"), "out of range"),
    "a word": (edited(300, "0.0596,oops\n"), "line 300, column 2: expected a number"),
    "a damaged first row": (edited(2, "oops,4.1793\n"), "line 2, column 1"),
    "an extra cell": (edited(120, "0.0236,1,5\n"), "line 120 has 3 cells"),
    "a total": (CLEAN + "Total,12.5\n", "line 502"),
    "commas for both": (CLEAN.replace(".", ","), "both separator and decimal mark"),
    "thousands or decimals": ("current_a\tother\n" + rows("{1:,.0f}\t1", TIMES, VALUES * 500), "group thousands"),
    "two columns or one": (rows("{:.0f},{:.0f}", VALUES + 20, VALUES + 30), "two columns or one"),
    "a lost row among clock times": (re.sub(r".*00\.010000.*\n", "", stamped("%H:%M:%S.%f")), "gap of 0.0004 s"),
    "a row with no clock time": (stamped("%H:%M:%S.%f").replace("00:00:00.010000", ""), "499 of its 500 rows"),
    "whole seconds": (stamped("%H:%M:%S"), "in steps of 1 s, is too coarse"),
    "times in hundredths": ("t (s),current_a\n" + rows("{:.2f},{}"), "too coarse"),
    "no time": ("current_a\n" + rows("{1}"), "give `sample_rate_hz`"),
    "a row number for time": ("n,current_a\n" + rows("{},{}", range(500), VALUES), "give `sample_rate_hz`"),
    "milliseconds unsaid": ("time,current_a\n" + rows("{:.1f},{}", TIMES * 1e3, VALUES), "only 5 Hz"),
    "a spectrum": ("Frequency (kHz),current_a\n" + rows("{:.4f},{}"), "`kHz`, which is no known unit of time"),
    "no scale": (CLEAN.replace("(A)", "(V)"), "is in V, not in A: give `amps_per_unit`"),
    "two channels": ("t (s),CH1,CH2\n" + rows("{0:.4f},{1},{1}"), "give `channel` as one of 1 `CH1`, 2 `CH2`"),
    "peak detect": ("Point Format,ENV\nTIME,current_a\n" + rows("{:.4f},{}"), "envelope"),
    "flat": ("t (s),current_a\n" + rows("{0:.4f},0"), "flat"),
    "empty": ("", "empty"),
}


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(tmp_path, fault):
    text, cause = FAULTS[fault]
    saved(tmp_path, text)
    with pytest.raises(InputError, match=cause):
        load_labelled(write_manifest(tmp_path / "m.toml", file="scope.csv"))


@pytest.mark.parametrize(("unit", "per_unit", "amperes"), [("mA", 1, 0.01), ("mA", 0.001, 0.01), ("mV", 100, 1.0)])
def test_the_scale_is_per_volt_or_ampere_whatever_the_prefix(tmp_path, unit, per_unit, amperes):
    saved(tmp_path, CLEAN.replace("(A)", f"({unit})"))
    take = load_labelled(write_manifest(tmp_path / "m.toml", file="scope.csv", amps_per_unit=per_unit))
    assert rms(take.current.samples) == pytest.approx(amperes, rel=1e-4)


def test_clipping_is_named_and_a_coarse_sine_is_not(tmp_path, hil):
    def warnings(values):
        path = saved(tmp_path, "t (s),current_a\n" + rows("{:.6f},{:.4f}", times(0.2), values))
        return hil("inspect", path, "--json").json["warnings"]

    assert "clipping" in warnings(sine(0.2, hz=50.3).clip(-12, 12))[0]
    assert warnings(np.round(sine(0.2, hz=50.3) * 2) / 2) == []


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="over the limit of 100"):
        read_recording(saved(tmp_path, "not even numbers" * 10))
