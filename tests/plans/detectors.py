"""The sources of small devices with known faults."""

from tests.conftest import ROOT

REFERENCE = f"""
from hil.detectors.reference import Reference

class Right(Reference):
    def __init__(self):
        super().__init__({str(ROOT / "devices/models/reference.tflite")!r})
"""

CLOCKED = """
class Clocked:
    '''Trips at the sample in `due`, which `watch` may set.'''

    def reset(self):
        self.seen, self.due, self.before = 0, None, None

    def feed(self, current_a):
        if self.due is None:
            self.watch(current_a)
        start, self.seen, self.before = self.seen, self.seen + len(current_a), current_a
        return self.due - start if self.due is not None and self.due < self.seen else None

    def first_step(self, current_a):
        '''Where the current of a resistor first jumps, which is where its arc begins.'''
        if self.before is not None:
            jumps = np.abs(np.diff(current_a, 2, prepend=self.before[-2:])) > 0.01 * np.abs(self.before).max()
            return self.seen + int(jumps.argmax()) if jumps.any() else None
"""

NEVER = (
    CLOCKED
    + """
class Detector(Clocked):
    def watch(self, current_a):
        pass
"""
)

TIMER = (
    CLOCKED
    + """
class Detector(Clocked):
    def watch(self, current_a):
        self.due = 26_000
"""
)

A_SECOND_LATE = (
    REFERENCE
    + CLOCKED
    + """
class Detector(Clocked):
    right = Right()

    def reset(self):
        super().reset()
        self.right.reset()

    def watch(self, current_a):
        if (index := self.right.feed(current_a)) is not None:
            self.due = self.seen + index + 40_000
"""
)

ANY_CHANGE_OF_RMS = (
    CLOCKED
    + """
class Detector(Clocked):
    def watch(self, current_a):
        if self.before is not None and abs(current_a.std() - self.before.std()) > 0.05 * current_a.std() + 0.05:
            self.due = self.seen + len(current_a) - 1
"""
)

ANY_HIGH_FREQUENCY = (
    CLOCKED
    + """
class Detector(Clocked):
    def watch(self, current_a):
        if self.seen and np.diff(current_a, 2).std() > 0.003:
            self.due = self.seen + len(current_a) - 1
"""
)

# At 32 A it has 110 ms to decide. It takes 112 ms, and then names the first sample of that block.
BACKDATES = (
    CLOCKED
    + """
class Detector(Clocked):
    def watch(self, current_a):
        if (onset := self.first_step(current_a)) is not None:
            self.due = onset + 4480

    def feed(self, current_a):
        return None if super().feed(current_a) is None else 0
"""
)

BLIND_TO_PARALLEL_ARCS = (
    REFERENCE
    + """
class Detector(Right):
    def reset(self):
        super().reset()
        self.blind = False

    def feed(self, current_a):
        self.blind |= bool(np.abs(current_a).max() > 80)
        return None if self.blind else super().feed(current_a)
"""
)

MISSES_ONE_IN_TEN = (
    CLOCKED
    + """
import zlib

class Detector(Clocked):
    def watch(self, current_a):
        if not self.seen:
            self.deaf = zlib.crc32(current_a.tobytes()) % 10 == 0
        if not self.deaf and (onset := self.first_step(current_a)) is not None:
            self.due = onset + 1000
"""
)
