"""Files written here by each format's own library, or by hand from its layout."""

import wave

import comtrade
import h5py
import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat, wavfile

from hil.errors import InputError
from hil.recordings.export import exporter
from hil.recordings.read import read_recording
from hil.waveform import Waveform
from tests.recordings.signals import RATE_HZ, sine, times

VALUES, TIMES = sine(0.1), times(0.1)
STAMPS = np.datetime64("2024-03-01T10:00") + np.arange(len(VALUES)) * np.timedelta64(50, "us")


def mat_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["scope/i"], file["scope/fs"] = VALUES[None], [[RATE_HZ]]
        file["scope/units"] = np.array([[ord("A")]], np.uint16)
        file["scope/units"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def tdms(path):
    stated = {"wf_increment": 1 / RATE_HZ, "unit_string": "A"}
    with TdmsWriter(str(path)) as file:
        for part in np.split(VALUES, 2):
            file.write_segment([ChannelObject("test", "i", part, stated), ChannelObject("test", "log", ["a", "b"])])


def tdms_with_times(path, name="Time (ms)", values=TIMES * 1e3):
    with TdmsWriter(str(path)) as file:
        file.write_segment([ChannelObject("test", name, values), ChannelObject("test", "i", VALUES)])


def lvm(path, second_x0=0.05):
    text = "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\nX_Columns\tNo\n***End_of_Header***\t\n"
    for x0, part in zip((0.0, second_x0), np.split(VALUES, 2), strict=True):
        text += f"\t\nChannels\t1\t\nY_Unit_Label\tA\t\nX0\t{x0}\t\nDelta_X\t5E-5\t\n***End_of_Header***\t\t\n"
        text += "X_Value\ti\tComment\n" + "".join(f"\t{value}\n" for value in part)
    path.write_text(text)


def isf(path):
    codes = np.round(VALUES / 5e-4 + 32768).astype("<u2").tobytes()
    preamble = ':WFMPRE:BYT_NR 2;BN_FMT RP;BYT_OR LSB;PT_FMT Y;PT_ORDER LINEAR;XINCR 5E-5;XUNIT "s";PT_OFF 0;'
    preamble += 'YMULT 5E-4;YOFF 32768;YUNIT "A";'
    path.write_bytes(f"{preamble}:CURVE #4{len(codes)}".encode() + codes)


WRITERS = {
    "rate.npz": (lambda path: np.savez(path, current_a=VALUES, sample_rate_hz=RATE_HZ), "A"),
    "times.npz": (lambda path: np.savez_compressed(path, t=TIMES, i=VALUES), None),
    "columns.npy": (lambda path: np.save(path, np.column_stack([TIMES, VALUES])), None),
    "fields.npy": (lambda path: np.save(path, np.rec.fromarrays([TIMES * 1e3, VALUES], names="time_ms,i_A")), "A"),
    "picoscope.mat": (lambda path: savemat(path, {"A": VALUES, "Tinterval": 5e-5, "Length": 2000}, format="4"), None),
    "keysight.mat": (lambda path: savemat(path, {"Channel_1": {"Data": VALUES, "XInc": 5e-5, "YUnits": "Volt"}}), "V"),
    "hdf5.mat": (mat_73, "A"),
    "waveform.tdms": (tdms, "A"),
    "times.tdms": (tdms_with_times, None),
    "stamps.tdms": (lambda path: tdms_with_times(path, "When", STAMPS), None),
    "stamps.npz": (lambda path: np.savez(path, when=STAMPS, i=VALUES), None),
    "blocks.lvm": (lvm, "A"),
    "unsigned.isf": (isf, "A"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_its_samples_rate_and_unit(tmp_path, name):
    write, unit = WRITERS[name]
    write(tmp_path / name)
    recording = read_recording(tmp_path / name)
    (channel,) = recording.channels
    assert (channel.rate_hz, channel.unit, recording.segments) == (pytest.approx(RATE_HZ), unit, 1)
    assert channel.samples == pytest.approx(VALUES, abs=3e-4)


def test_lvm_blocks_with_a_pause_between_them_are_not_joined(tmp_path):
    lvm(tmp_path / "a.lvm", second_x0=0.3)
    assert read_recording(tmp_path / "a.lvm").segments == 2


@pytest.mark.parametrize(("width", "frame", "value"), [(1, b"\xc0", 0.5), (2, b"\0\xc0", -0.5), (3, b"\0\0\x20", 0.25)])
def test_wav_is_a_share_of_full_scale(tmp_path, width, frame, value):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, width, 48_000, 0, "NONE", ""))
        file.writeframes(frame * 200)
    left, right = read_recording(tmp_path / "a.wav").channels
    assert (left.rate_hz, list(right.samples)) == (48_000, [value] * 100)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, save):
    save(tmp_path / name, np.array([Trap(tmp_path / "ran")] * 2, object))
    with pytest.raises(InputError, match="pickles are never opened"):
        read_recording(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def exported(path):
    current, voltage = (Waveform((VALUES * scale).astype(np.float32), RATE_HZ) for scale in (1, 23))
    exporter(path)(current, voltage, 50, 0.04)
    return path


@pytest.mark.parametrize("ending", [".npz", ".csv", ".wav", ".cfg"])
def test_an_export_reads_back_in_amperes_and_volts(tmp_path, ending):
    current, voltage = read_recording(exported(tmp_path / f"out{ending}")).channels
    assert (current.name, current.unit, voltage.unit, current.rate_hz) == ("current_a", "A", "V", RATE_HZ)
    assert current.samples == pytest.approx(VALUES, abs=3e-4)
    assert voltage.samples == pytest.approx(23 * VALUES, abs=6e-3)


def test_other_programs_read_the_exports(tmp_path):
    record = comtrade.load(str(exported(tmp_path / "out.cfg")))
    assert (record.frequency, record.trigger_time, record.time[-1]) == pytest.approx((50, 0.04, TIMES[-1]))
    rate_hz, frames = wavfile.read(exported(tmp_path / "out.wav"))
    assert rate_hz == RATE_HZ
    assert frames[:, 0] == pytest.approx(VALUES / 16, abs=1e-6)
    table = np.loadtxt(exported(tmp_path / "out.csv"), delimiter=",", skiprows=1)
    assert table[:, 0] == pytest.approx(TIMES)
    assert exported(tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"expected one of \.npz"):
        exporter(tmp_path / "out.xyz")
