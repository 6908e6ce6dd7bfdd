"""Detectors, signals and checks that the device tests share."""

import time
from pathlib import Path

import numpy as np

RATE_HZ = 40_000

# It trips at the first sample over 50 A. A block that begins with one of the codes makes it misbehave.
RAISE, HANG, CRASH, KILLED, SPIN = -101, -102, -103, -104, -105
ABOVE = f"""
import ctypes, os, re, signal, time

class Detector:
    def reset(self):
        self.seen = 0

    def feed(self, current_a):
        if current_a[0] == {RAISE}:
            raise ArithmeticError("as asked")
        if current_a[0] == {HANG}:
            time.sleep(600)
        if current_a[0] == {CRASH}:
            ctypes.string_at(0)
        if current_a[0] == {KILLED}:
            os.kill(os.getpid(), signal.SIGKILL)
        if current_a[0] == {SPIN}:
            re.match("(a+)+$", "a" * 60 + "b")  # never lets go of the interpreter's lock
        self.seen += len(current_a)
        over = np.flatnonzero(current_a > 50)
        return over[0] if len(over) else None

    def diagnostics(self):
        return {{"pid": os.getpid(), "seen": self.seen}}
"""


def current(length=4000, at=None, value=100):
    samples = np.zeros(length, np.float32)
    if at is not None:
        samples[at] = value
    return {"current_a": samples}


def eventually(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline_s:
        time.sleep(0.02)
    return condition()


def _fact(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()  # empty for a zombie
    except OSError:
        return b""


def ends(pid):
    return eventually(lambda: not _fact(pid, "cmdline"))


def none_left(home):
    """True once no process has a stand-in's home for its own."""
    return eventually(
        lambda: not any(f"HOME={home}".encode() in _fact(p.name, "environ") for p in Path("/proc").glob("[0-9]*"))
    )
