"""Times whole commands and single calls."""

import subprocess
import sys
import time
from dataclasses import dataclass

from tests.conftest import ROOT

# A process of its own, since a forked child starts with its parent's peak memory.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, status)
"""


@dataclass(frozen=True, order=True)
class Cost:
    wall_s: float
    peak_mb: float  # of its largest process


def cost(*command, cwd=ROOT, times=1, statuses=(0,)):
    """The fastest of several runs of `python -m ...`."""
    costs = []
    for _ in range(times):
        words = [sys.executable, "-c", MEASURE, sys.executable, "-m", *map(str, command)]
        wall_s, peak_mb, ended = subprocess.check_output(words, cwd=cwd, text=True).split()
        assert int(ended) in statuses, command
        costs.append(Cost(float(wall_s), float(peak_mb)))
    return min(costs)


def fastest_s(work, times=3):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))
