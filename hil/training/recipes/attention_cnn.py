"""The attention CNN, its ablation by bands, and the lite model on the two bands with the most attention."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hil.detectors.attention_cnn import WINDOW, spectrum
from hil.training.card import scores, table, write_card
from hil.training.examples import Splits, gather, shipped_input, through, windows_of
from hil.training.job import Job
from hil.training.laboratories import rig_shot
from hil.training.metrics import percent
from hil.training.networks import classes_by, keras, save_tflite, shuffled
from hil.training.shots import Arrays, LabelledShot

NAME, LITE = "attention-cnn", "attention-cnn-lite"
SHOTS, DURATION_S, WINDOWS = 5000, 0.3, 12
BANDS, BAND_KHZ, TOKENS, LINES, WIDTH = 10, 5, 10, 10, 16  # a band is ten tokens, and a token ten lines
CONVOLUTIONS = ((80, 2), (120, 2), (88, 1))  # filters, and the stride of both the convolution and its pooling
BATCH, EPOCHS, STEPS, ABLATION_EPOCHS = 100, 10, 450, 3


def positional_encoding(places: NDArray[Any]) -> NDArray[np.float32]:
    angles = places[:, None] / 10_000 ** (np.arange(0, WIDTH, 2) / WIDTH)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(places), WIDTH).astype(np.float32)


def network(bands: Sequence[int], convolutions: int) -> "keras.Model":
    """It is given the whole spectrum, and reads only `bands`."""
    layers = keras.layers
    places = (TOKENS * np.sort(bands)[:, None] + np.arange(TOKENS)).ravel()
    lines = keras.Input((WINDOW // 2,))
    tokens = keras.ops.take(layers.Reshape((BANDS * TOKENS, LINES))(lines), places, axis=1)
    x = layers.Dense(WIDTH, kernel_initializer="he_normal")(3 * (tokens + 0.5)) + positional_encoding(places)
    query, key, value = (layers.Dense(WIDTH, use_bias=False)(x) for _ in range(3))
    weights = layers.Softmax(name="attention")(layers.Dot(axes=2)([query / WIDTH**0.5, key]))
    x = x + keras.ops.matmul(weights, value)
    for filters, stride in CONVOLUTIONS[:convolutions]:
        x = layers.MaxPooling1D(2, stride, "same")(layers.Conv1D(filters, 5, stride, "same", activation="relu")(x))
    x = layers.Dense(40, "relu")(layers.Dense(80, "relu")(layers.Flatten()(x)))
    return keras.Model(lines, layers.Dense(2, "softmax")(x))


def fitted(job: Job, splits: Splits, bands: Sequence[int], convolutions: int, epochs: int) -> "keras.Model":
    print(f"Training on {_named(bands)} kHz")
    keras.utils.set_random_seed(job.seed)
    model, steps, epochs = network(bands, convolutions), job.scaled(STEPS, 4), job.scaled(epochs)
    rate = keras.optimizers.schedules.CosineDecay(1e-5, epochs * steps, 3e-3, warmup_target=3e-3, warmup_steps=50)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(shuffled(splits.train, BATCH, job.seed), steps_per_epoch=steps, epochs=epochs, shuffle=False, verbose=2)
    return model


def attention_by_band(model: "keras.Model", x: NDArray[Any]) -> NDArray[Any]:
    """The share of all attention that each band's tokens get."""
    weights = keras.Model(model.input, model.get_layer("attention").output).predict(x, verbose=0)
    return np.asarray(weights.mean(axis=(0, 1)).reshape(BANDS, TOKENS).sum(axis=1))


def plot_attention(weights: NDArray[Any], levels: dict[str, list[int]], path: Path) -> None:
    axes = (figure := Figure((6.4, 2.8), layout="constrained")).subplots()
    bars = axes.bar(BAND_KHZ * np.arange(BANDS), weights, BAND_KHZ, align="edge", color="#17335c", edgecolor="white")
    axes.bar_label(bars, [next((name for name in levels if band in levels[name]), "") for band in range(BANDS)])
    axes.set(xlabel="Frequency (kHz)", ylabel="Share of attention", xticks=BAND_KHZ * np.arange(BANDS + 1), ymargin=0.1)
    figure.savefig(path, dpi=110)


def train(job: Job) -> None:
    front_end = shipped_input(NAME)
    rate_hz = front_end.sample_rate_hz

    def read(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
        windows_a, arcing = windows_of(through(front_end, shot, rng), rng, WINDOW, WINDOWS)
        return spectrum(windows_a), arcing.astype(int)

    splits = gather(job, lambda rng, beyond: rig_shot(rng, rate_hz, DURATION_S, beyond), read, SHOTS, rate_hz)

    def accuracy(model: "keras.Model") -> str:
        return percent(np.mean(classes_by(model)(splits.test.x) == splits.test.y))

    full = fitted(job, splits, range(BANDS), 3, EPOCHS)
    save_tflite(full, job.folder / f"{NAME}.tflite", splits.test.x[:200])
    weights = attention_by_band(full, splits.validation.thinned(1000).x)
    ranked = (1 + np.argsort(-weights[1:])).tolist()  # as in the paper, the lowest band takes no part
    levels = {"A": ranked[:3], "B": ranked[3:6], "C": ranked[6:]}
    plot_attention(weights, levels, job.folder / f"{NAME}.png")
    pairs = {a + b: levels[a] + levels[b] for a, b in ("AB", "AC", "BC")}
    ablation = [[name, _named(b), accuracy(fitted(job, splits, b, 3, ABLATION_EPOCHS))] for name, b in pairs.items()]
    sections = {
        "Attention by band": f"![Attention by band]({NAME}.png)\n\n"
        + table(["kHz", *(_named([band]) for band in range(BANDS))], [["Share", *(f"{w:.3f}" for w in weights)]]),
        "Ablation by bands": table(["Levels", "kHz", "Accuracy, held out"], ablation),
    }
    write_card(job, NAME, splits, scores(splits, classes_by(full)) | sections)

    lite = fitted(job, splits, ranked[:2], 1, EPOCHS)
    save_tflite(lite, job.folder / f"{LITE}.tflite", splits.test.x[:200])
    sizes = [
        [title, _named(bands), len(bands) * TOKENS * LINES, f"{model.count_params():,}", accuracy(model)]
        for title, bands, model in (("Full", range(BANDS), full), ("Lite", ranked[:2], lite))
    ]
    beside = {"Beside the full model": table(["", "kHz", "Lines read", "Parameters", "Accuracy, held out"], sizes)}
    write_card(job, LITE, splits, scores(splits, classes_by(lite)) | beside)


def _named(bands: Sequence[int]) -> str:
    starts = [band for band in sorted(bands) if band - 1 not in bands]
    ends = [band + 1 for band in sorted(bands) if band + 1 not in bands]
    return ", ".join(f"{BAND_KHZ * start}–{BAND_KHZ * end}" for start, end in zip(starts, ends, strict=True))
