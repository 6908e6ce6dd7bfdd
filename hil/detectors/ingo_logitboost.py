"""INGO-ABCLogitBoost: 37 features of four cycles, and sixteen classes that name the faulty branches."""

from __future__ import annotations

from collections import Counter, deque

import numpy as np
from numpy.typing import NDArray

from hil.detectors.entropies import envelope_entropy, fuzzy_entropy, permutation_entropy
from hil.detectors.forest import load_forest
from hil.detectors.wavelets import modwt
from hil.detectors.windows import VotingDetector, carries_current

CYCLE, CYCLES = 500, 4  # at 25 kS/s
WINDOW = CYCLE * CYCLES
REST = 0.05  # of the peak
HARMONICS, LEVELS = 20, 5
FUZZY_EVERY = 13  # all pairs of patterns would take longer than the window lasts
# A class is a binary number of these digits, each 1 if that branch lies behind the arc.
BRANCHES = ("resistive", "phase_controlled", "inductive", "switching_supply")
FEATURES = (
    "zero rest",
    "dispersion",
    *(f"harmonic {order}" for order in range(1, HARMONICS + 1)),
    *(f"{kind} entropy {level}" for level in range(1, LEVELS + 1) for kind in ("fuzzy", "envelope", "permutation")),
)


def features(window_a: NDArray[np.float32]) -> NDArray[np.float32]:
    current = window_a.astype(np.float64) / (float(np.abs(window_a).max()) or 1.0)
    size = np.abs(current)
    # From a zero of the fundamental, or one crest could be counted in two half-periods.
    lines = np.fft.rfft(current)
    zero = round((0.5 - np.angle(lines[CYCLES]) / np.pi) % 1 * CYCLE / 2)
    crests = size[zero : zero + WINDOW - CYCLE // 2].reshape(-1, CYCLE // 2).max(axis=1)
    harmonics = np.abs(lines[CYCLES : CYCLES * HARMONICS + 1 : CYCLES]) * 2 / WINDOW
    entropies = [
        entropy
        for detail in modwt(current, LEVELS)
        for entropy in (fuzzy_entropy(detail, FUZZY_EVERY), envelope_entropy(detail), permutation_entropy(detail))
    ]
    return np.array([np.mean(size <= REST), crests.var(), *harmonics, *entropies], np.float32)


class IngoLogitBoost(VotingDetector):
    def __init__(self, model: str, votes: int = 5, among: int = 6) -> None:
        self.forest = load_forest(model)
        super().__init__(WINDOW, CYCLE, votes, among)

    def reset(self) -> None:
        super().reset()
        self.codes: deque[int] = deque(maxlen=self.among)

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        self.codes.append(self.forest.classify(features(window_a)) if carries_current(window_a) else 0)
        return self.codes[-1] != 0

    def diagnostics(self) -> dict[str, object]:
        """After a trip, the class that most of its votes gave; of two alike, the later."""
        tripped = self.most >= self.votes
        code = Counter(filter(None, reversed(self.codes))).most_common(1)[0][0] if tripped else 0
        digits = f"{code:04b}"
        faulty = [name for name, digit in zip(BRANCHES, digits) if digit == "1"]
        return {**super().diagnostics(), "class": digits, "faulty_branches": faulty}
