"""The reference detector: Arc_EffNet's blocks, shown how each cycle differs from the last, with evidence that adds up.

A healthy load repeats itself, however odd its shape. An arc does not, and leaves shoulders and steps. Every
half-cycle the network weighs the last cycle, and its log-odds are summed until they pass a bar that falls as
the current rises. Offset and scale are taken out before the network; it was trained through all other flaws.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from hil.detectors.tflite import TfliteModel
from hil.detectors.windows import WindowedDetector

CYCLE = 800  # samples: 40 kS/s at 50 Hz, 48 kS/s at 60 Hz
THIN = 4
POINTS = CYCLE // THIN
SLIP = 2  # points by which the last cycle may be early or late: 1 % of the frequency
WINDOW = 2 * CYCLE + (SLIP + 1) * THIN
STEP = CYCLE // 2
CHANNELS = 6

MIN_RMS_A = 0.6  # far under the lowest current of any standard
# RMS current -> log-odds under which a half-cycle counts against. A small current leaves time to be choosy.
DOUBT = ((1.0, 5.0), (3.5, 0.5))
SURE = 3.5  # log-odds above that from which it counts in full
RELIEF = 0.6  # the most that one healthy half-cycle takes off
# RMS current -> half-cycles of sure arcing to trip.
BAR = ((3.0, 6.0, 11.0, 16.0, 28.0, 45.0), (28.0, 17.0, 8.6, 6.0, 4.7, 3.4))

_RISING = np.arange(1, THIN + 1, dtype=np.float32) / THIN**2
_FALLING = np.float32(1 / THIN) - _RISING
_MEAN = _RISING + _FALLING
_LAGGED = np.arange(2 * SLIP + 1)[:, None] + np.arange(POINTS)
_GAINS = np.array([2, 40, 60, 8, 100, 0], np.float32)[:, None]
_RIDGE = 1e-4 * np.eye(2 * SLIP + 1)


def features(window_a: NDArray[np.float32]) -> tuple[NDArray[np.float32], float]:
    """The network's input, a row for each point of the last cycle, and that cycle's RMS."""
    groups = window_a.reshape(-1, THIN)
    smooth = (groups[:-1] @ _RISING + groups[1:] @ _FALLING).astype(np.float64)
    smooth -= smooth[-2 * POINTS :].sum() / (2 * POINTS)
    now = smooth[-POINTS:]
    rms_a = float(now @ now / POINTS) ** 0.5
    scale_a = max(float(smooth @ smooth / len(smooth)) ** 0.5, 0.3)

    # The cycle before, at the gain and the lag that suit this one best.
    before = smooth.take(_LAGGED)
    change = now - before[SLIP]
    unexplained = change - np.linalg.solve(before @ before.T + _RIDGE * (POINTS * scale_a**2), before @ change) @ before

    tail = window_a[-CYCLE - 2 :]
    roughness = np.abs(tail[2:] - 2 * tail[1:-1] + tail[:-2]).reshape(-1, THIN) @ _MEAN
    rows = np.zeros((CHANNELS, POINTS), np.float32)
    rows[0], rows[1], rows[2], rows[3], rows[4] = now, now - smooth[-POINTS - 1 : -1], unexplained, change, roughness
    rows *= _GAINS / np.float32(scale_a)
    rows[5] = scale_a / 4
    return np.arcsinh(rows).T.copy(), rms_a


class Reference(WindowedDetector):
    judged = CYCLE  # of a window, for `hil evaluate`

    def __init__(self, model: str) -> None:
        self.model = TfliteModel(model)
        super().__init__(WINDOW, STEP, silence_before=True)

    def reset(self) -> None:
        super().reset()
        self.evidence = self.most = self.level_a = 0.0

    def log_odds(self, window_a: NDArray[np.float32]) -> tuple[float, float]:
        """Of an arc in the window's last cycle; and that cycle's RMS."""
        if window_a.max() - window_a.min() < MIN_RMS_A:
            return -SURE, 0.0
        rows, rms_a = features(window_a)
        return float(self.model(rows)[0]), rms_a

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        return self.log_odds(window_a)[0] > 0

    def trips(self, window_a: NDArray[np.float32]) -> bool:
        log_odds, rms_a = self.log_odds(window_a)
        self.level_a = max(rms_a, 0.9 * self.level_a)  # an arc that drops half-waves still counts at its current
        doubt = float(np.interp(self.level_a, *DOUBT))
        weight = min(1.0, max(-RELIEF, (log_odds - doubt) / SURE)) if self.level_a > MIN_RMS_A else -RELIEF
        self.evidence = max(0.0, self.evidence + weight)
        share = self.evidence / float(np.interp(self.level_a, *BAR)) if self.evidence else 0.0
        self.most = max(self.most, share)
        return share >= 1

    def diagnostics(self) -> dict[str, object]:
        return {"nearest_to_trip": round(self.most, 3), "rms_a": round(self.level_a, 2)}
