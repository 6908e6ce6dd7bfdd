"""Real instruments' files, against values that were obtained without this code."""

import json
import shutil
import struct

import numpy as np
import pytest

from hil.errors import InputError
from hil.recordings.labelled import load_labelled
from hil.recordings.read import read_recording
from tests.recordings.signals import write_manifest


@pytest.fixture
def formats(shared_data):
    return shared_data / "formats"


def test_every_file_gives_its_expected_values(formats, hil):
    expected = json.loads((formats / "expected.json").read_text(encoding="utf-8"))
    assert len(expected) > 40
    for name, facts in expected.items():
        done = hil("inspect", formats / name, "--json")
        if "expect" in facts:
            assert done.status == 2 and "missing" in done.err, name
            continue
        about, channels = done.json, read_recording(formats / name).channels
        assert about["sample_rate_hz"] == pytest.approx(facts["sample_rate_hz"]), name
        assert about["samples"] == facts["samples"], name
        for shown, channel, right in zip(about["channels"], channels, facts["channels"].values(), strict=True):
            assert [shown[key] for key in ("rms", "min", "max")] == pytest.approx(
                [right[key] for key in ("rms", "min", "max")], rel=1e-5, abs=1e-6
            ), name
            assert list(channel.samples[:5]) == pytest.approx(right["first"], rel=1e-5, abs=1e-6), name
            assert shown["unit"] == right["unit"] or "wav" in name, name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tek-isf-jeremitu/data1.isf", "envelope"),
        ("lecroy/pulse_sequence.trc", "20 segments"),
        ("ni-lvm/with_comments.lvm", "uneven"),
        ("rigol/DS1054Z-ch1SquareCH2Uart.wfm", "no true gain"),
    ],
)
def test_what_is_no_plain_time_series_is_named_and_never_played(formats, hil, tmp_path, name, cause):
    assert cause in hil("inspect", formats / name).out
    manifest = write_manifest(tmp_path / "m.toml", file=str(formats / name), channel=1, amps_per_unit=1, mains_hz=50)
    with pytest.raises(InputError, match=cause):
        load_labelled(manifest)


def test_a_rigol_binary_that_plays_agrees_with_the_scopes_own_csv(formats):
    binary, text = (read_recording(formats / f"rigol/DS1102E-B.{ending}").channels[0] for ending in ("wfm", "csv"))
    assert binary.sample_fault is None
    assert np.percentile(binary.samples, [5, 95]) == pytest.approx(np.percentile(text.samples, [5, 95]))


def test_a_segment_can_be_chosen(formats, hil):
    about = hil("inspect", formats / "lecroy/pulse_sequence.trc", "--segment", 20, "--json").json
    assert (about["samples"], about["warnings"]) == (502, [])


def test_the_secondary_values_of_a_fault_record_are_not_taken_for_amperes(formats, tmp_path):
    manifest = write_manifest(tmp_path / "m.toml", file=str(formats / "comtrade/sample_ascii.cfg"), channel="IA")
    with pytest.raises(InputError, match="secondary values, of a 933:1 transformer: give `amps_per_unit`"):
        load_labelled(manifest)


def test_a_rohde_schwarz_file_has_no_rate_without_its_header(formats, hil, tmp_path):
    alone = shutil.copy(formats / "rohde-schwarz/rs_rtp_01.Wfm.csv", tmp_path)
    assert "--sample-rate-hz" in hil("inspect", alone).out
    (tmp_path / "rs_rtp_01.csv").write_text("Resolution:2e-006:\nXStart:-0.004:\nSignalResolution:2e-006:\n")
    assert hil("inspect", alone, "--json").json["sample_rate_hz"] == 500_000


def test_a_pickle_beside_an_lvm_file_is_left_alone(formats, tmp_path):
    path = tmp_path / "short.lvm"
    shutil.copy(formats / "ni-lvm/short.lvm", path)
    (tmp_path / "short.lvm.pkl").write_bytes(b"not a pickle")
    assert len(read_recording(path).channels[0].samples) == 10
    assert (tmp_path / "short.lvm.pkl").read_bytes() == b"not a pickle"


def test_keysight_segments_and_missing_samples_are_kept(formats, tmp_path):
    whole = (formats / "keysight-bin/agilent_1.bin").read_bytes()
    trace = whole[12:-4] + struct.pack("<f", np.nan)
    (path := tmp_path / "two.bin").write_bytes(whole[:4] + struct.pack("<II", 12 + 2 * len(trace), 2) + 2 * trace)
    recording = read_recording(path)
    assert (recording.segments, np.isnan(recording.channels[0].samples).sum()) == (2, 2)


def test_a_binary_file_that_is_cut_short_is_never_read_as_whole(formats, tmp_path):
    endings = (".wfm", ".bin", ".trc", ".isf", ".wav", ".mat", ".dat", ".cff", ".tdms")
    sources = [path for path in sorted(formats.glob("*/*")) if path.suffix.lower() in endings]
    assert len(sources) > 20
    for source in sources:
        if source.suffix == ".dat":
            shutil.copy(source.with_suffix(".cfg"), tmp_path)
        whole = source.read_bytes()
        (path := tmp_path / source.name).write_bytes(whole[: len(whole) * 2 // 5])
        try:
            notes = read_recording(path).notes
        except InputError as error:
            assert source.name in str(error)
        else:
            assert "cut short" in " ".join(notes), source.name
