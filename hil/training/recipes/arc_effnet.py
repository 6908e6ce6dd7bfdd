"""Arc_EffNet with three blocks, trained on the schedule of its paper's Table 6."""

import numpy as np
from numpy.typing import NDArray

from hil.detectors.arc_effnet import LOAD_CLASSES, WINDOW, min_max
from hil.training.job import Job
from hil.training.networks import effnet_block, keras, save_tflite
from hil.training.shots import examples_by_split, laboratory_shot

RATE_HZ = 40_000
SHOTS, DURATION_S, WINDOWS = 2400, 0.5, 5
MAX_EPOCHS = 45  # the paper ran about 90, on three times the windows


def network() -> "keras.Model":
    x = window = keras.Input((WINDOW, 1))
    for channels in (32, 64, 128):
        x = effnet_block(x, channels)
    return keras.Model(window, keras.layers.Dense(2 * len(LOAD_CLASSES), "softmax")(keras.layers.Flatten()(x)))


def train(job: Job) -> None:
    def make(rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        shot = laboratory_shot(rng, RATE_HZ, DURATION_S)
        onset = (shot.arc_onset_s or np.inf) * RATE_HZ
        starts = rng.integers(0, len(shot.current.samples) - WINDOW, WINDOWS)
        starts = starts[(starts >= onset) | (starts + WINDOW <= onset)]
        windows = min_max(shot.current.samples[starts[:, None] + np.arange(WINDOW)])
        return windows[..., None], 2 * LOAD_CLASSES.index(shot.load_class) + (starts < onset)

    (x, y), held_out, test = examples_by_split(make, job.scaled(SHOTS, 20), job.seed)
    keras.utils.set_random_seed(job.seed)
    model = network()
    model.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy", metrics=["accuracy"])
    schedule = [
        keras.callbacks.ReduceLROnPlateau(factor=0.1, patience=5, min_delta=1e-4, cooldown=5, min_lr=1e-5),
        keras.callbacks.EarlyStopping(min_delta=1e-5, patience=10, restore_best_weights=True),
    ]
    model.fit(
        x, y, batch_size=64, epochs=job.scaled(MAX_EPOCHS), validation_data=held_out, callbacks=schedule, verbose=2
    )
    save_tflite(model, job.folder / "arc-effnet.tflite", test[0][:200])
    classes = model.predict(test[0], verbose=0).argmax(axis=1)
    print(
        f"On windows of held-out shots: {np.mean(classes == test[1]):.2%} over eight classes, "
        f"{np.mean(classes % 2 == test[1] % 2):.2%} for arc or no arc"
    )
