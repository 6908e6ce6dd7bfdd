"""Each limit of docs/limits.md, just past it and under a cap; and the wrong values that people type."""

import re
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from hil.bench.bench import load_bench
from hil.circuit.scenario import Scenario
from hil.config import load
from hil.duts.device import load_device
from hil.errors import InputError
from hil.plan.conditions import ConditionsFile
from hil.plan.home import Home
from hil.recordings.read import read_recording
from hil.standards.standard import load_standard
from tests.conftest import ROOT

BRANCH = '[[branch]]\nload = { type = "resistor", resistance_ohm = 72 }\n'
ELEMENT = '{ nodes = ["line", "neutral"], resistance_ohm = 1e4 },'
NETWORK = '[[branch]]\nload = {{ type = "network", element = [{}] }}\n'
SIMULATE = "simulate {} -o out.npz"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1_000_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def text(content):
    return lambda path: path.write_text(content)


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def sparse_array(*shape):
    return lambda path: np.lib.format.open_memmap(path, "w+", np.int8, shape)


def packed_arrays(count, length, dtype="i1"):
    """Headers alone, so that a reader that unpacks before it counts finds the file cut short."""

    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            for n in range(count):
                with file.open(f"ch{n}.npy", "w") as member:
                    header = {"descr": dtype, "fortran_order": False, "shape": (length,)}
                    np.lib.format.write_array_header_1_0(member, header)

    return write


def packed_struct(*shape, kind=8):
    """`s.a.i`, compressed, of int8 unless `kind` is another class. It too ends where the values would begin."""

    def element(kind, data, missing=0):
        return struct.pack("<II", kind, len(data) + missing) + data + bytes(-len(data) % 8)

    def matrix(kind, shape, name, contents):
        header = element(6, struct.pack("<II", kind, 0)) + element(5, struct.pack("<II", *shape)) + element(1, name)
        return element(14, header + contents, missing)

    def holding(field, inner, name=b""):
        return matrix(2, (1, 1), name, element(5, struct.pack("<I", 8)) + element(1, field.ljust(8, b"\0")) + inner)

    missing = -(-shape[0] * shape[1] // 8) * 8
    packed = zlib.compress(holding(b"a", holding(b"i", matrix(kind, shape, b"", element(1, b"", missing))), b"s"))
    head = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM" + struct.pack("<II", 15, len(packed))
    return lambda path: path.write_bytes(head + packed)


def vectors(count):
    return {f"ch{n}": np.ones(4) for n in range(count)}


def tdms(path, **groups):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as file:
        file.write_segment([ChannelObject(g, name, data) for g in groups for name, data in groups[g].items()])


def packed_matlab(path):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("current", (1, 500_000_001), "f8", compression="gzip")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def device_at(rate_hz):
    return text((ROOT / "devices/threshold-c.toml").read_text().replace("40_000", str(rate_hz)))


def replayed(duration_s, rate_hz):
    def write(path):
        path.mkdir()
        np.save(path / "load.npy", 10 * np.sin(2 * np.pi * 50 * np.arange(rate_hz // 2) / rate_hz))
        keys = f"sample_rate_hz = {rate_hz}\namps_per_unit = 1\nduration_s = {duration_s}"
        (path / "load.toml").write_text(f'file = "load.npy"\nexpect = "hold"\n{keys}')

    return write


PAST = {
    "big.toml": (sparse(1_000_001), "device {}", "1,000,000 bytes"),
    "steps.toml": (text(f"duration_s = 200.001\n{BRANCH}"), SIMULATE, "200,000,000 steps"),
    "samples.toml": (text(f"duration_s = 20.001\nsample_rate_hz = 1e7\n{BRANCH}"), SIMULATE, "200,000,000 steps"),
    "branches.toml": (text(f"duration_s = 1\n{BRANCH * 65}"), SIMULATE, "64 branches"),
    "elements.toml": (text("duration_s = 1\n" + NETWORK.format(ELEMENT * 58) * 7), SIMULATE, "limit of 400"),
    "slow.toml": (device_at(999), "device {}", "sample_rate_hz` = 999: .* 1000"),
    "fast.toml": (device_at(10_000_001), "device {}", "sample_rate_hz` = 10000001: .* 10000000"),
    "big.csv": (sparse(4_000_000_001), "inspect {}", "limit of 4,000,000,000"),
    "big.lvm": (sparse(500_000_001), "inspect {}", "limit of 500,000,000"),
    "long.npy": (sparse_array(500_000_001), "inspect {}", "500,000,000 values"),
    "packed.npz": (packed_arrays(3, 166_666_667), "inspect {}", "500,000,000 values"),
    "struct.mat": (packed_struct(500_000_001, 1), "inspect {}", "500,000,000 values"),
    "many.npz": (packed_arrays(257, 1_000_000, "<f8"), "inspect {}", "257 channels, over the limit of 256"),
    "packed.mat": (packed_matlab, "inspect {}", "500,000,000 values"),
    "wide.npy": (sparse_array(1000, 257), "inspect {}", "1000 by 257"),
    "wide.csv": (text(("1," * 256 + "1\n") * 50), "inspect {}", "limit of 256"),
    "readings.csv": (sparse(5_000_001), "judge {} --standard iec62606", "5,000,000|5 MB"),
    "margin": (text(""), "margin PLAN --shots 100001", "100,000"),
    "evaluate": (text(""), "evaluate {} --shots 100001", "100,000"),
    "devices": (text(""), "evaluate" + " {}" * 11, "limit of 10"),
}


def capped(folder, *words):
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("name", PAST)
def test_an_input_just_past_its_limit_is_refused_in_one_line(tmp_path, name):
    write, command, cause = PAST[name]
    write(tmp_path / name)
    words = [ROOT / "testplans/iec62606" if word == "PLAN" else word.format(name) for word in command.split()]
    status, said = capped(tmp_path, "hil", *words)
    (tmp_path / name).unlink()
    assert status == 2 and re.fullmatch(f"hil: .*({cause}).*\n", said), said


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("fields.npz", packed_arrays(1, 250_000_001, [("i", "i1"), ("u", "i1")]), "500,000,000 values"),
        ("text.npz", packed_arrays(1, 1_000_001, "<U1000"), "500,000,000 values"),
        ("within.npz", packed_arrays(2, 1000), "cut short"),
        ("wide.mat", packed_struct(1_000_000, 257), "`s/a/i` is 1000000 by 257"),
        ("cells.mat", packed_struct(100_001, 1, kind=1), "100,000 separate arrays"),
    ],
)
def test_a_packed_recording_is_judged_by_its_headers(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        read_recording(tmp_path / name)


TIME = {"t": np.arange(4) / 1000}
WITH_CHANNELS = {
    "vectors.npz": lambda path, n: np.savez(path, **vectors(n), **TIME),
    "matrices.npz": lambda path, n: np.savez(path, a=np.ones((300, 200)), b=np.ones((n - 200, 300))),
    "4.mat": lambda path, n: savemat(path, vectors(n) | TIME | {"unit": "Volt"}, format="4"),
    "5.mat": lambda path, n: savemat(path, vectors(n) | TIME | {"notes": np.array([np.ones(3), "text"], object)}),
    "7.mat": lambda path, n: savemat(path, {"a": vectors(200) | TIME, "b": vectors(n - 200)}, do_compression=True),
    "groups.tdms": lambda path, n: tdms(path, a=vectors(200) | TIME, b=vectors(n - 200)),
    "tracks.wav": lambda path, n: wavfile.write(path, 1000, np.ones((4, n), np.int16)),
}


@pytest.mark.parametrize("name", WITH_CHANNELS)
def test_channels_are_counted_over_the_whole_file(tmp_path, name):
    WITH_CHANNELS[name](tmp_path / name, 256)
    assert len(read_recording(tmp_path / name).channels) == 256
    WITH_CHANNELS[name](tmp_path / name, 257)
    with pytest.raises(InputError, match="257 channels, over the limit of 256"):
        read_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("duration_s", "rate_hz", "cause"), [(600.1, 10_000, "equal to 600"), (200.1, 1_000_000, "200,000,000 samples")]
)
def test_too_long_a_replay_is_refused(tmp_path, write_device, duration_s, rate_hz, cause):
    replayed(duration_s, rate_hz)(tmp_path / "own")
    device = write_device("class Detector:\n def reset(self): pass\n def feed(self, current_a): pass")
    options = ["-pno:cacheprovider", "--hil-recordings=own", "--hil-out=runs", f"--hil-dut={device}"]
    status, said = capped(tmp_path, "pytest", ROOT / "testplans/recorded", *options)
    assert status != 0 and cause in said, said


FILES = {
    "standard": ("hil/standards/iec62606.toml", lambda path: load_standard(str(path))),
    "conditions": ("fixtures/conditions.toml", lambda path: load(ConditionsFile, path)),
    "home": ("fixtures/household.toml", lambda path: load(Home, path)),
    "scenario": ("fixtures/scenarios/masked-arc.toml", lambda path: load(Scenario, path)),
    "device": ("devices/wired.toml", load_device),
    "bench": ("fixtures/benches/emulated.toml", load_bench),
}


def edited(folder, kind, old, new):
    source, read = FILES[kind]
    content = (ROOT / source).read_text(encoding="utf-8")
    assert old in content
    (folder / "own.toml").write_text(content.replace(old, new, 1), encoding="utf-8")
    return read(folder / "own.toml")


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("standard", "0.15, 0.12, 0.12]", "0.15, 120, 120]", "limits_s.*seconds"),
        ("standard", "[1, 0.5,", "[true, 0.5,", "limits_s.*true or false"),
        ("standard", "factor = 2.5", "factor = 250", "generator_factor"),
        ("standard", "window_s = 0.5", "window_s = 500", "window_s"),
        ("standard", "window_s = 0.5", "window_s = 0.05", "12 half-cycles"),
        ("standard", "arc_drop_v = 50", "arc_drop_v = 120", "arc_drop_v"),
        ("standard", "currents = [5]", "currents = [5]\nrepeats = 1001", "repeats.*1000"),
        ("standard", "currents = [5]", f"currents = {[5] * 101}\nloads = {['dimmer'] * 100}", "10,000 cases"),
        ("standard", 'starting = ["vacuum_cleaner"', 'starting = ["vacum_cleaner"', "vacum_cleaner"),
        ("conditions", "[0.3, 0.6]", "[300, 600]", "onset_s"),
        ("conditions", "[0.3, 0.6]", "[0.6, 0.3]", "onset_s"),
        ("conditions", "flicker = 0.002", "flicker = 0.5", "flicker"),
        ("conditions", "error = 0.004", "error = 0.4", "frequency_error"),
        ("conditions", "3 = [0.003, 0.012]", "3 = [0.3, 1.2]", "harmonics"),
        ("conditions", "3 = [0.003", "1 = [0.003", "harmonics"),
        ("conditions", "ohm = 0.2", "ohm = 200", "resistance_ohm"),
        ("conditions", "h = 0.0002", "h = 0.2", "inductance_h"),
        ("conditions", "[0.9, 1.1]", "[90, 110]", "supply_ratio"),
        ("conditions", "[0.95, 1.05]", "[0, 1.05]", "sensor_gain"),
        ("conditions", "voltage_v = 24.0", 'voltage_v = "24 V"', "arc.generator.voltage_v"),
        ("conditions", "burst_share", "burst_shares", "unknown key `arc.generator.burst_shares"),
        ("home", "cable_ohm = 0.15", "cable_ohm = 150", "cable_ohm"),
        ("home", "watts = 1500", "watts = 1.5e6", "watts"),
        ("home", "laptop =", "kettle =", "`kettle`"),
        ("home", "laptop =", "kitchen =", "`kitchen`"),
        ("home", "[circuit.kitchen]", "[circuit.attic]\n[circuit.kitchen]", "attic"),
        ("home", "laptop =", "".join(f'n{n} = {{ load = "dimmer" }}\n' for n in range(49)) + "laptop =", "limit of 64"),
        ("scenario", "seed = 1", "seed = " + "1" * 5000, "not valid TOML"),
        ("device", "[0, 16_000]", "[0, 16]", "band_hz.*hertz"),
        ("device", "[0, 16_000]", "[0, 16_000]\ngain = 0", "gain"),
        ("device", "opening_time_s = 0.01", "opening_time_s = 10", "opening_time_s"),
        ("device", "mains_hz = 50", 'mains_hz = "50 Hz"', "mains_hz"),
        ("bench", "timeout_s = 30", "timeout_s = 30000", "timeout_s"),
        ("bench", "\n[rack]", '\n[exclusions]\n"9.9.3" = " "\n[rack]', "exclusions"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_value_is_named(tmp_path, kind, old, new, cause):
    with pytest.raises(InputError, match=f"own.toml: .*{cause}"):
        edited(tmp_path, kind, old, new)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("device", '"wired"', '"Wired"'),
        ("device", '"level"', '"Level"'),
        ("device", "mains_hz = 50", 'mains_hz = "50"'),
        ("bench", 'level = "signal"', 'level = "Signal"\nkind = "Instruments"'),
        ("scenario", '"resistor"', '"Resistor"'),
        ("conditions", "voltage_v = 24.0", 'voltage_v = "24"'),
    ],
)
def test_another_spelling_reads_the_same(tmp_path, kind, old, new):
    assert edited(tmp_path, kind, old, new) == edited(tmp_path, kind, old, old)


def test_a_path_may_begin_with_a_tilde(tmp_path):
    bench = edited(tmp_path, "bench", "\n[rack]", '\n[rack]\ndevice = "~draft.toml"')
    assert bench.rack.device == tmp_path / "~draft.toml"
