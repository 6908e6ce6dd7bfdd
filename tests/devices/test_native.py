"""C code as a device."""

import hashlib
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest

from hil.cli import main
from hil.duts.device import load_device
from hil.errors import DeviceError, InputError
from tests.conftest import ROOT
from tests.devices.kit import CRASH, HANG, RAISE, current, ends

BUILD = "cc -Wall -Werror -shared -fPIC -o {library} 'my afdd.c'"
SOURCE = f"""
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include "afdd.h"
static float limit_a = 50, rate_hz, mains_hz;
const char *afdd_version(void) {{ return "2.1"; }}
int32_t afdd_option(const char *name, double value) {{ limit_a = value; return strcmp(name, "limit_a"); }}
void afdd_reset(float rate, float mains) {{ rate_hz = rate; mains_hz = mains; }}
int32_t afdd_feed(const float *current_a, const float *voltage_v, const float *zero_cross, int32_t count) {{
    if (current_a[0] == {CRASH}) return *zero_cross;
    if (current_a[0] == {RAISE}) return count;
    if (current_a[0] == {HANG}) for (;;) {{}}
    for (int n = 0; n < count; n++) if (current_a[n] + (voltage_v ? voltage_v[n] : 0) > limit_a) return n;
    return AFDD_NO_TRIP;
}}
const char *afdd_diagnostics(void) {{
    static char text[99];
    sprintf(text, "{{\\"pid\\": %d, \\"rates\\": [%g, %g]}}", getpid(), rate_hz, mains_hz);
    return text;
}}
"""


@pytest.fixture
def open_c(open_device, tmp_path):
    shutil.copy(ROOT / "devices/afdd.h", tmp_path)

    def open_(source=SOURCE, build=BUILD, **keys):
        (tmp_path / "my afdd.c").write_text(source)
        return open_device(kind="native", entry=None, build=build, **keys)

    return open_


def test_c_code_gets_its_rates_options_and_channels(open_c, tmp_path):
    device = open_c(library="my afdd.so", tables='channels = ["current_a", "voltage_v"]\n[options]\nlimit_a = 7')
    response = device.play({**current(at=1234, value=4), "voltage_v": np.full(4000, 4, np.float32)})
    assert (response.trip_index, response.diagnostics["rates"]) == (1234, [40_000, 50])
    hashes = {f"{p.name} sha256": hashlib.sha256(p.read_bytes()).hexdigest() for p in tmp_path.glob("my afdd.*")}
    assert device.identity() == {"detector version": "2.1", **hashes}


@pytest.mark.parametrize(("code", "message"), [(CRASH, r"crashed \(Segmentation fault\)"), (HANG, "hung")])
def test_a_segmentation_fault_or_an_endless_loop_costs_one_shot(open_c, code, message):
    device = open_c(timeout_s=2)
    pid = device.play(current()).diagnostics["pid"]
    with pytest.raises(DeviceError, match=message):
        device.play(current(at=800, value=code))
    assert ends(pid)
    assert device.play(current(at=801)).trip_index == 801
    with pytest.raises(DeviceError, match=r"afdd_feed\(\) returned 800"):
        device.play(current(at=0, value=RAISE))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"source": "int oops"}, r"(?s)`build` command ended with status 1.*my afdd.c:1"),
        ({"source": "void afdd_reset(void) {}"}, r"does not export afdd_feed\(\)"),
        ({"tables": "[options]\nlimt_a = 7"}, "refused `limt_a`"),
        ({"build": "true", "library": "absent.so"}, "there is no library .*absent.so after `build`"),
        ({"build": None, "library": "afdd.h"}, "afdd.h"),
    ],
)
def test_a_library_that_cannot_be_used_is_explained(open_c, keys, message):
    with pytest.raises((DeviceError, InputError), match=message):
        open_c(**keys)


def test_a_failed_build_never_falls_back_on_the_last_library(open_c):
    open_c(library="old.so").close()
    with pytest.raises(DeviceError, match="`build`"):
        open_c("int oops", library="old.so")


def test_the_example_needs_both_shoulders_and_noise(logs):
    sine = 14 * np.sin(2 * np.pi * 50 * np.arange(40_000) / 40_000)
    shoulders = np.where(np.abs(sine) < 4, 0, np.sign(sine) * (np.abs(sine) - 4) ** 2 / 7)
    noise = np.random.default_rng(0).normal(0, 0.05, len(sine))
    with closing(load_device(ROOT / "devices/threshold-c.toml").open(logs)) as device:
        signals = (sine, shoulders, sine + noise, shoulders + noise)
        trips = [device.play({"current_a": signal.astype(np.float32)}).trip_index for signal in signals]
    assert trips == [None, None, None, 13 * 400 - 1]  # one half-cycle to learn the peak, then twelve


def test_the_example_is_clean_c99():
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only"]
    assert subprocess.run(["cc", *flags, ROOT / "devices/threshold.c"]).returncode == 0


def test_hil_device_builds_it_and_says_what_it_is(capsys):
    assert main(["device", str(ROOT / "devices/threshold-c.toml")]) == 0
    assert hashlib.sha256((ROOT / "devices/threshold.c").read_bytes()).hexdigest() in capsys.readouterr().out


def test_hil_device_shows_the_log_of_a_crash(write_device, capsys):
    assert main(["device", str(write_device("import os; print('last words'); os._exit(3)"))]) == 2
    assert "last words\nhil: device.py:Detector crashed (exit status 3)" in capsys.readouterr().err
