"""Trips `delay_s` after it first sees shoulders in a resistive load's current, and at once on a fault current."""

import os

import numpy as np

RATE_HZ = 40_000


class Detector:
    def __init__(self, delay_s):
        self.delay = round(delay_s * RATE_HZ)

    def reset(self):
        self.seen, self.due, self.flatness = 0, None, []

    def feed(self, current_a):
        if os.environ.get("DETECTOR") == "raises":
            raise ZeroDivisionError("no luck")
        size_a = np.abs(current_a)
        if size_a.max() > 40:
            return len(current_a) - 1
        self.flatness.append(float(np.mean(size_a < 0.03 * size_a.max())))
        if self.due is None and self.flatness[-1] > 0.05 and os.environ.get("DETECTOR") != "deaf":
            self.due = self.seen + len(current_a) + self.delay
        self.seen += len(current_a)
        return self.due - self.seen + len(current_a) if self.due is not None and self.due < self.seen else None

    def diagnostics(self):
        return {"flatness": self.flatness, "blocks": len(self.flatness)}
