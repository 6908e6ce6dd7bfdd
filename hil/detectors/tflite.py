"""Runs a .tflite model with whichever interpreter the machine has."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:  # a 32-bit Raspberry Pi has only its predecessor
    from tflite_runtime.interpreter import Interpreter


class TfliteModel:
    """A model with one float input and one output, for one window at a time."""

    def __init__(self, path: str) -> None:
        self.interpreter = Interpreter(model_content=Path(path).read_bytes(), num_threads=1)
        self.interpreter.allocate_tensors()
        given, taken = self.interpreter.get_input_details()[0], self.interpreter.get_output_details()[0]
        self.shape, self.input, self.output = tuple(given["shape"]), given["index"], taken["index"]

    def __call__(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        self.interpreter.set_tensor(self.input, window.reshape(self.shape))
        self.interpreter.invoke()
        scores: NDArray[np.float32] = self.interpreter.get_tensor(self.output)[0]
        return scores
