"""Arc_EffNet with three blocks, trained on the schedule of its paper's Table 6."""

import numpy as np

from hil.detectors.arc_effnet import LOAD_CLASSES, WINDOW
from hil.detectors.windows import min_max
from hil.training.card import scores, write_card
from hil.training.examples import gather, windows_of
from hil.training.job import Job
from hil.training.laboratories import rig_shot
from hil.training.networks import classes_by, keras, save_tflite, shuffled
from hil.training.shots import Arrays, LabelledShot

RATE_HZ = 40_000
SHOTS, DURATION_S, WINDOWS = 7000, 0.4, 8
BATCH, STEPS, MAX_EPOCHS = 64, 100, 60  # the paper ran about 90 epochs of 400 steps
VALIDATION_WINDOWS = 2400
EDGE_GAIN = 20.0


def network() -> "keras.Model":
    """With no batch normalisation, and with padding, it has the paper's 156,232 parameters."""
    layers = keras.layers
    x = window = keras.Input((WINDOW, 1))
    for channels in (32, 64, 128):
        x = layers.Conv1D(channels, 1, activation="relu", kernel_initializer="he_normal")(x)
        x = layers.SeparableConv1D(
            channels,
            3,
            padding="same",
            depthwise_initializer=keras.initializers.RandomNormal(0, 3**-0.5),
            pointwise_initializer="he_normal",
        )(x)
        x = layers.ReLU()(layers.MaxPooling1D(2)(x))
        x = layers.Conv1D(2 * channels, 2, 2, "same", activation="relu", kernel_initializer="he_normal")(x)
    classes = layers.Dense(2 * len(LOAD_CLASSES), "softmax", kernel_initializer="zeros")(layers.Flatten()(x))
    model = keras.Model(window, classes)
    _start_with_differences(*model.layers[1:3])
    return model


def _start_with_differences(pointwise: "keras.Layer", separable: "keras.Layer") -> None:
    """An arc's noise is a hundredth of the window's range: random first filters would spend epochs finding it."""
    channel = np.arange(32)
    inverted, kind, rank = channel % 2 == 0, channel // 8, channel % 8 // 2
    pointwise.set_weights([np.where(inverted, -2.0, 2.0)[None, None], 2.0 * inverted])
    level, slope, bend = [0, 1, 0], np.array([-0.5, 0.5, 0]) * EDGE_GAIN, np.array([-0.5, 1, -0.5]) * EDGE_GAIN
    taps = np.array([level, slope, bend, bend])[kind].T
    separable.set_weights([taps[..., None], np.eye(32)[None], -rank * np.where(kind == 0, 0.5, 0.02)])


def read(shot: LabelledShot, rng: np.random.Generator) -> Arrays:
    windows_a, arcing = windows_of(shot, rng, WINDOW, WINDOWS)
    return min_max(windows_a)[..., None], 2 * LOAD_CLASSES.index(shot.load_class) + ~arcing


def train(job: Job) -> None:
    splits = gather(job, lambda rng, beyond: rig_shot(rng, RATE_HZ, DURATION_S, beyond), read, SHOTS, RATE_HZ)
    keras.utils.set_random_seed(job.seed)
    model = network()
    model.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy", metrics=["accuracy"])
    validation = splits.validation.thinned(VALIDATION_WINDOWS)
    model.fit(
        shuffled(splits.train, BATCH, job.seed),
        steps_per_epoch=job.scaled(STEPS, 4),
        epochs=job.scaled(MAX_EPOCHS),
        validation_data=(validation.x, validation.y),
        callbacks=[
            keras.callbacks.ReduceLROnPlateau(factor=0.1, patience=5, min_delta=1e-4, cooldown=5, min_lr=1e-5),
            keras.callbacks.EarlyStopping(min_delta=1e-5, patience=10, restore_best_weights=True),
        ],
        shuffle=False,
        verbose=2,
    )
    save_tflite(model, job.folder / "arc-effnet.tflite", splits.test.x[:200])
    write_card(job, "arc-effnet", splits, scores(splits, classes_by(model), lambda classes: classes % 2 == 0))
