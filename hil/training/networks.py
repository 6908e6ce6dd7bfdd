"""What the Keras recipes share: Arc_EffNet's block, and conversion to .tflite."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.detectors.tflite import TfliteModel
from hil.errors import HilError
from hil.training.examples import Examples

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
import keras
import tensorflow as tf

__all__ = ["classes_by", "effnet_block", "keras", "save_tflite", "shuffled"]

MATCH = 1e-3


def effnet_block(x: Any, channels: int) -> Any:
    """1x1, then a separable 3x1 and max pooling, then 2x1 at stride 2 with twice the channels."""

    def activated(y: Any) -> Any:
        return keras.layers.LeakyReLU(0.1)(keras.layers.BatchNormalization(momentum=0.95)(y))

    x = activated(keras.layers.Conv1D(channels, 1)(x))
    x = activated(keras.layers.SeparableConv1D(channels, 3, padding="same")(x))
    x = keras.layers.MaxPooling1D(2)(x)
    return activated(keras.layers.Conv1D(2 * channels, 2, strides=2)(x))


def shuffled(examples: Examples, size: int, seed: int) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Batches without end, so that an epoch is a number of steps whatever the number of examples."""
    rng = np.random.default_rng(seed)
    while True:
        order = np.resize(rng.permutation(len(examples.y)), (-(-len(examples.y) // size), size))
        yield from ((examples.x[batch], examples.y[batch]) for batch in order)


def classes_by(model: Any) -> Callable[[NDArray[Any]], NDArray[Any]]:
    return lambda x: model.predict(x, batch_size=128, verbose=0).argmax(axis=1)


def save_tflite(model: Any, path: Path, examples: NDArray[np.float32]) -> None:
    """Converts for one window at a time, and writes the file only if it answers `examples` as the original does."""
    window = keras.Input(batch_shape=(1, *model.input_shape[1:]))
    with contextlib.redirect_stdout(io.StringIO()):
        converted = tf.lite.TFLiteConverter.from_keras_model(
            keras.Model(window, model(window, training=False))
        ).convert()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_bytes(converted)
    lite = TfliteModel(str(draft))
    difference = np.abs(np.array([lite(x) for x in examples]) - model.predict(examples, verbose=0)).max()
    if not difference < MATCH:
        draft.unlink()
        raise HilError(f"{path}: the converted model differs from its original by {difference:.2g}")
    draft.replace(path)
