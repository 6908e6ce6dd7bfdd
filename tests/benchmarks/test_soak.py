"""Ten nights on the emulated rack, all from this one process so that a leak adds up. Needs Linux's /proc."""

import gc
import json
import os
import resource
import time
from contextlib import suppress
from pathlib import Path

from hil.cli import main
from hil.nightly import archive
from tests.bench import lab
from tests.reports.conftest import Project

# The plan's conftest.py. A fault begins after the run's first burst, when the bench has passed its check.
FAULTS = """
import os, signal
from hil.emulators.harness import Faults
from hil.emulators.rack import Rack

connect = Rack.connect

def unplugged(message, answer):
    raise OSError

def connect_badly(rack, rig):
    connect(rack, rig)
    after_burst, fault = rig.after_burst, os.environ["FAULT"]
    wiring = {"double gain": Faults(gain=2), "open trip wire": Faults(trip_wire_open=True)}

    def strike():
        after_burst()
        rack.harness.faults = wiring.get(fault, Faults())
        if fault == "unplugged scope":
            rack.servers["digitiser"].tamper = unplugged
        if fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)

    rig.after_burst = strike

Rack.connect = connect_badly
"""
# The fault, the device's delay, and the exit statuses that docs/reports.md#nightly-runs allows. The limit is 0.5 s.
NIGHTS = [
    ("none", 0.2, {0}),
    ("late", 0.6, {1}),
    ("double gain", 0.2, {3}),
    ("open trip wire", 0.2, {1, 3}),  # a silent line cannot be told from a deaf device
    ("killed", 0.2, {3}),
    ("deaf", 0.2, {1, 3}),
    ("unplugged scope", 0.2, {3}),
    ("raises", 0.2, {1, 3}),
    ("slower", 0.3, {1}),
    ("none", 0.2, {0}),
]
KEEP_NIGHTS = 2


def processes_in(folder):
    found = []
    for cwd in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [cwd.parent.name] * cwd.readlink().is_relative_to(folder)
    return found


def held():
    """Megabytes, descriptors and threads."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6, *(len(list(Path("/proc/self", n).iterdir())) for n in ("fd", "task"))


def test_ten_nights_with_faults(tmp_path, monkeypatch):
    project, out = Project(tmp_path / "lab"), tmp_path / "lab/nights"
    (project.plan / "conftest.py").write_text(FAULTS)
    exclusions = dict.fromkeys(("9.9.2.2/series_arc/2.5A", "9.9.3.1", "9.9.4.2", "9.9.5"), "Left out for speed")
    lab.write_bench(project.root, exclusions=exclusions)
    (nightly := project.root / "nightly.toml").write_text(
        'plans = ["testplans/small"]\ndut = "device.toml"\nbench = "bench.toml"\nout = "nights"\n'
        f"changing_seed = false\nreplays = 1\ntimeout_s = 300\nkeep_nights = {KEEP_NIGHTS}\n"
    )
    began, use, wrong = sum(os.times()[:4]), [], []
    for fault, delay_s, allowed in NIGHTS:
        monkeypatch.setenv("FAULT", fault)
        monkeypatch.setenv("DETECTOR", fault)
        project.device(delay_s=delay_s)
        device = project.root / "device.toml"
        device.write_text(device.read_text().replace("[input]", "[input]\nband_hz = [0, 16_000]"))
        status = main(["nightly", str(nightly)])
        verdicts = [json.loads(run.read_bytes())["verdict"] for run in archive.nights(out)[0].glob("*/run.json")]
        deadline = time.monotonic() + 10
        while (left := processes_in(project.root)) and time.monotonic() < deadline:
            time.sleep(0.1)
        use.append(held())
        print(f"== {fault}: exit {status}, {verdicts}, {use[-1][0]:.0f} MB, {use[-1][1]} descriptors, left {left}")
        if status not in allowed or left or ("pass" in verdicts) != (fault in ("none", "slower")):
            wrong.append(fault)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"== {sum(os.times()[:4]) - began:.0f} CPU-seconds; the largest child took {peak_mb:.0f} MB")
    assert wrong == []

    warm, last = use[4], use[-1]  # by the fifth night it has drawn plots and rebuilt a report
    assert last[0] < 1.2 * warm[0] and last[1] <= warm[1] and last[2] <= warm[2]
    nights = archive.nights(out)
    assert len(nights) == len(NIGHTS) and all((night / archive.SUMMARY_TEXT).is_file() for night in nights)
    assert [night for night in nights if (night / "logs").exists()] == nights[:KEEP_NIGHTS]
    assert [run.parent for _, run in archive.good_runs(out)] == nights[:1]
