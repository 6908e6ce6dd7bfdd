"""Runs a LightGBM model from its text file."""

from __future__ import annotations

from pathlib import Path

import lightgbm
import numpy as np
from numpy.typing import NDArray


class BoosterModel:
    """For one row at a time. A model trained on a custom loss gives log-odds, and any other its probabilities."""

    def __init__(self, path: str) -> None:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        if not text.startswith("tree\n") or "\nend of trees" not in text:  # LightGBM may abort on anything else
            raise ValueError(f"{path} is neither a .tflite file nor the whole text of LightGBM's save_model()")
        self.booster = lightgbm.Booster(model_str=text)
        self.inputs, self.outputs = self.booster.num_feature(), self.booster.num_model_per_iteration()

    def __call__(self, row: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self.booster.predict(row.reshape(1, -1), num_threads=1), np.float32).ravel()
