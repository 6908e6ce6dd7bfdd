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
    """A model with one input and one output, for one window at a time. It may be quantised."""

    def __init__(self, path: str) -> None:
        self.interpreter = Interpreter(model_content=Path(path).read_bytes(), num_threads=1)
        self.interpreter.allocate_tensors()
        inputs, outputs = self.interpreter.get_input_details(), self.interpreter.get_output_details()
        if (len(inputs), len(outputs)) != (1, 1):
            raise ValueError(f"{path} has {len(inputs)} inputs and {len(outputs)} outputs; expected one of each")
        self.input, self.output = inputs[0], outputs[0]
        self.inputs, self.outputs = (int(np.prod(end["shape"])) for end in (self.input, self.output))

    def __call__(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        step, zero = self.input["quantization"]
        if step:
            codes = np.iinfo(self.input["dtype"])
            window = np.clip(np.round(window / step) + zero, codes.min, codes.max)
        given = window.astype(self.input["dtype"], copy=False).reshape(self.input["shape"])
        self.interpreter.set_tensor(self.input["index"], given)
        self.interpreter.invoke()
        scores: NDArray[np.float32] = self.interpreter.get_tensor(self.output["index"]).ravel()
        step, zero = self.output["quantization"]
        return step * (scores.astype(np.float32) - zero) if step else scores
