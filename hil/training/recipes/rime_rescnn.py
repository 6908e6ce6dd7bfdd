"""RIME-Res-1DCNN on the high-frequency coupler and the random forest's features, and the paper's comparisons."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from rich.progress import track

from hil.detectors.rime_rescnn import FEATURES, WINDOW, features
from hil.duts.front_end import Input
from hil.training import selections
from hil.training.card import scores, table, write_card
from hil.training.examples import Examples, Splits, gather, shipped_input, through, windows_of
from hil.training.job import Job
from hil.training.laboratories import rig_shot
from hil.training.metrics import SCORE_TITLES, Confusion, percent
from hil.training.networks import classes_by, keras, save_tflite, shuffled
from hil.training.searches import Point, rime
from hil.training.selections import Array
from hil.training.shots import Arrays, LabelledShot

NAME = "rime-rescnn"
SHOTS, DURATION_S, WINDOWS = 2800, 0.6, 4
SHIPPED_PATH, SHIPPED_SELECTION = "High-frequency coupler", "Random forest"
SELECTIONS: dict[str, Callable[[Array, Array, int], Array]] = {
    "All 22": lambda x, y, seed: np.eye(len(FEATURES)),
    "PCA": lambda x, y, seed: selections.principal_components(x, 10),
    "MIV": lambda x, y, seed: selections.mean_impact_value(x, y, 8, seed),
    SHIPPED_SELECTION: lambda x, y, seed: selections.random_forest(x, y, 9, seed),
}
BATCH, STEPS, EPOCHS, TRIAL_EPOCHS = 20, 500, 20, 3
RATES, WIDTHS, PARTICLES, ROUNDS = (3e-4, 3e-2), (8, 128), 4, 4


@dataclass(frozen=True)
class Design:
    residual: bool = True
    rate: float = 0.01
    width: int = 32

    def at(self, point: Point) -> "Design":
        rate, width = (low * (high / low) ** share for (low, high), share in zip((RATES, WIDTHS), point, strict=True))
        return replace(self, rate=float(f"{rate:.2g}"), width=round(width))


def sensor_paths(coupler: Input) -> dict[str, Input]:
    wide = {"sensor_low_hz": None, "sensor_high_hz": None, "full_scale_a": 100, "noise_a": 0.001}
    low = wide | {"sensor_low_hz": 100, "sensor_high_hz": 5_000}
    return {
        "Wide-band current": coupler.model_copy(update=wide | {"sensor": "current_transformer"}),
        "Low-frequency coupler": coupler.model_copy(update=low),
        SHIPPED_PATH: coupler,
    }


def network(design: Design, train: Examples, selection: Array) -> "keras.Model":
    """The paper's Table 2, behind a fixed layer that standardises the features and selects among them."""
    layers = keras.layers
    row, fixed = keras.Input((len(FEATURES),)), layers.Dense(selection.shape[1], trainable=False)
    x = layers.Conv1D(16, 3, padding="same")(layers.Reshape((-1, 1))(fixed(row)))
    x = shortcut = layers.MaxPooling1D(2, padding="same")(x)
    for number in range(3):
        x = layers.BatchNormalization(momentum=0.95)(layers.Conv1D(16, 3, padding="same")(x))
        x = layers.ReLU()(x + shortcut if design.residual and number == 2 else x)
    weights = selection / _spread(train.x)[:, None]
    fixed.set_weights([weights, -train.x.mean(axis=0) @ weights])
    return keras.Model(row, layers.Dense(2, "softmax")(layers.Dense(design.width, "relu")(layers.Flatten()(x))))


def fitted(job: Job, design: Design, train: Examples, selection: Array, epochs: int) -> "keras.Model":
    keras.utils.set_random_seed(job.seed)
    model, steps = network(design, train, selection), job.scaled(epochs * STEPS, 4)
    rate = keras.optimizers.schedules.PiecewiseConstantDecay([0.7 * steps], [design.rate, 0.1 * design.rate])
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(shuffled(train, BATCH, job.seed), steps_per_epoch=steps, shuffle=False, verbose=0)
    return model


def confusion(model: "keras.Model", examples: Examples) -> Confusion:
    return Confusion.of(examples.y, np.argmax(model(examples.x), axis=1))


def searched(job: Job, design: Design, splits: Splits, selection: Array) -> Design:
    @cache
    def error(trial: Design) -> float:
        return 1 - confusion(fitted(job, trial, splits.train, selection, TRIAL_EPOCHS), splits.validation).accuracy

    particles, rng = job.scaled(PARTICLES, 2), np.random.default_rng(job.seed)
    return design.at(rime(lambda point: error(design.at(point)), 2, particles, job.scaled(ROUNDS), rng)[0])


def train(job: Job) -> None:
    paths = sensor_paths(shipped_input(NAME))
    rate_hz = paths[SHIPPED_PATH].sample_rate_hz

    def read(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
        seed, rows = rng.integers(2**62), []
        for front_end in paths.values():
            windows_a, arcing = windows_of(through(front_end, shot, rng), np.random.default_rng(seed), WINDOW, WINDOWS)
            rows.append([features(window_a) for window_a in windows_a])
        return np.array(rows, np.float32).reshape(len(paths), -1, len(FEATURES)).swapaxes(0, 1), arcing.astype(int)

    def on(path: str, way: str) -> tuple[Splits, Array]:
        splits = every.mapped(lambda x: x[:, list(paths).index(path)])
        x = splits.train.x
        return splits, SELECTIONS[way]((x - x.mean(axis=0)) / _spread(x), splits.train.y, job.seed)

    def trial(splits: Splits, selection: Array) -> str:
        return percent(confusion(fitted(job, Design(), splits.train, selection, TRIAL_EPOCHS), splits.test).accuracy)

    every = gather(job, lambda rng, beyond: rig_shot(rng, rate_hz, DURATION_S, beyond), read, SHOTS, rate_hz)
    splits, selection = on(SHIPPED_PATH, SHIPPED_SELECTION)
    designs = {"1DCNN": Design(residual=False), "Res-1DCNN": Design()}
    designs |= {f"RIME-{name}": searched(job, design, splits, selection) for name, design in designs.items()}
    models = {n: fitted(job, d, splits.train, selection, EPOCHS) for n, d in track(designs.items(), "Four models")}
    save_tflite(models["RIME-Res-1DCNN"], job.folder / f"{NAME}.tflite", splits.test.x[:200])

    four = [[n, d.rate, d.width, *confusion(models[n], splits.test).percentages()] for n, d in designs.items()]
    grid = [[path, *(trial(*on(path, way)) for way in SELECTIONS)] for path in track(paths, "Sensor paths")]
    sections = {
        "Features kept": ", ".join(FEATURES[n] for n in selection.argmax(axis=0)) + ".",
        "The four models, held out": table(["", "Learning rate", "Width", *SCORE_TITLES], four),
        "Accuracy by sensor path and selection, for a briefly trained Res-1DCNN": table(["", *SELECTIONS], grid),
    }
    write_card(job, NAME, splits, scores(splits, classes_by(models["RIME-Res-1DCNN"])) | sections)


def _spread(x: Array) -> Array:
    return np.asarray(np.maximum(x.std(axis=0), 1e-3))
