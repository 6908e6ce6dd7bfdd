"""Lets a test upset the bench: TROUBLE="kill:4" kills the run as its fourth replay begins."""

import errno
import itertools
import os
import resource
import signal
from pathlib import Path

from hil.bench.virtual import VirtualBench
from hil.errors import BenchError

what, _, when = os.environ.get("TROUBLE", "none:0").partition(":")
count, replay, fsync = itertools.count(1), VirtualBench.replay, os.fsync
flushed = []


def troubled(self, stimulus):
    number = next(count)
    with Path(__file__).with_name("replays.log").open("a") as log:
        print(stimulus.seed, file=log)
    assert what != "count flushes" or len(flushed) == number - 1
    if what == "unplugged" and number >= int(when):
        raise BenchError("the generator does not answer")
    if number == int(when) and what != "bad disk":
        if what == "glitch":
            raise BenchError("the scope's reply was garbled")
        if what == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        else:
            os.kill(os.getpid(), {"kill": signal.SIGKILL, "interrupt": signal.SIGINT}[what])
    return replay(self, stimulus)


def troubled_fsync(descriptor):
    if Path(f"/proc/self/fd/{descriptor}").readlink().name == "shots.jsonl":
        flushed.append(descriptor)
        if what == "bad disk" and len(flushed) == int(when):
            raise OSError(errno.EIO, "Input/output error")
    fsync(descriptor)


os.fsync = troubled_fsync
VirtualBench.replay, VirtualBench.retries = troubled, 1
if what == "objection":
    VirtualBench.objections = lambda self: ["the scope's calibration has expired"]
