"""Arc_EffNet as its paper has it: one min-max scaled cycle in, eight classes out, and a count of arcing cycles."""

from __future__ import annotations

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from hil.detectors.tflite import TfliteModel
from hil.detectors.windows import WindowedDetector, carries_current, min_max

WINDOW = 800  # 20 ms at 40 kS/s
# Class 2n is an arc in the nth of these, and class 2n + 1 its normal running.
LOAD_CLASSES = ("resistive", "motor", "gas_discharge", "power_electronics")
IDLE = 1  # the class given to a window with no current

# The paper's Table 10: (currents at which the value changes, values).
ARC_CYCLES = ((3, 6, 13, 20), (25, 15, 10, 6, 3))
NO_ARC_CYCLES = ((6, 20), (5, 3, 1))
DELTA = (0, 2, 1, 3)


class ArcEffNet(WindowedDetector):
    def __init__(self, model: str) -> None:
        self.model = TfliteModel(model)
        super().__init__(WINDOW, WINDOW)

    def reset(self) -> None:
        super().reset()
        self.arcing = self.quiet = 0
        self.load = 0

    def classify(self, window_a: NDArray[np.float32]) -> int:
        return int(self.model(min_max(window_a)).argmax()) if carries_current(window_a) else IDLE

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        return self.classify(window_a) % 2 == 0

    def trips(self, window_a: NDArray[np.float32]) -> bool:
        """The paper's flow chart is a figure, so this is its text: enough quiet cycles in a row clear the count."""
        rms_a = float(window_a @ window_a / WINDOW) ** 0.5
        self.load, normal = divmod(self.classify(window_a), 2)
        if normal:
            self.quiet += 1
            if self.quiet >= _at(NO_ARC_CYCLES, rms_a):
                self.arcing = 0
            return False
        self.arcing, self.quiet = self.arcing + 1, 0
        return self.arcing >= _at(ARC_CYCLES, rms_a) + DELTA[self.load]

    def diagnostics(self) -> dict[str, object]:
        return {"arcing_cycles": self.arcing, "load_class": LOAD_CLASSES[self.load]}


def _at(table: tuple[tuple[int, ...], tuple[int, ...]], rms_a: float) -> int:
    return table[1][bisect_right(table[0], rms_a)]
