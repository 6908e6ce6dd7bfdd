"""The reference detector's network, on field shots through imperfect sensors."""

import numpy as np
from numpy.typing import NDArray

from hil.detectors.reference import CHANNELS, CYCLE, MIN_RMS_A, POINTS, WINDOW, features
from hil.training.card import scores, write_card
from hil.training.examples import gather
from hil.training.field import field_shot, through_a_real_sensor
from hil.training.job import Job
from hil.training.networks import effnet_block, keras, save_tflite
from hil.training.shots import LabelledShot

RATE_HZ = 40_000
SHOTS, CYCLES, READINGS, WINDOWS = 16_000, 22, 3, 7
EPOCHS, BATCH = 13, 256
MIN_ARC_PEAK_A = 2.2  # a smaller arc is no device's duty, and is left out

Examples = tuple[NDArray[np.float16], NDArray[np.float32]]


def examples(shot: LabelledShot, rng: np.random.Generator) -> Examples:
    """Windows at random places, each reading through another sensor. Those astride the onset are left out."""
    onset = np.inf if shot.arc_onset_s is None else shot.arc_onset_s * shot.current.rate_hz
    rows, labels = [], []
    for reading in range(READINGS):
        samples = (through_a_real_sensor(shot, rng) if reading else shot).current.samples
        padded = np.pad(samples, (WINDOW, 0))
        for end in rng.integers(CYCLE // 2, len(samples), WINDOWS):
            window_a, arcing = padded[end : end + WINDOW], end > onset
            if arcing and (end < onset + CYCLE // 2 or shot.arc_peak_a < MIN_ARC_PEAK_A):
                continue
            if np.ptp(window_a) >= MIN_RMS_A:
                rows.append(features(window_a)[0])
                labels.append(arcing)
    return np.array(rows, np.float16).reshape(-1, POINTS, CHANNELS), np.array(labels, np.float32)


def network() -> "keras.Model":
    window = keras.Input((POINTS, CHANNELS))
    x = keras.layers.Conv1D(32, 6, strides=2, padding="same", activation="relu")(window)
    x = effnet_block(effnet_block(x, 28), 40)
    x = keras.layers.Concatenate()([keras.layers.GlobalMaxPooling1D()(x), keras.layers.GlobalAveragePooling1D()(x)])
    return keras.Model(window, keras.layers.Dense(1)(keras.layers.Dense(48, activation="relu")(x)))


def train(job: Job) -> None:
    splits = gather(job, lambda rng, _: field_shot(rng, CYCLE, CYCLES), examples, SHOTS, RATE_HZ, beyond=False)
    x, y, held_out = splits.train.x, splits.train.y, (splits.validation.x, splits.validation.y)
    keras.utils.set_random_seed(job.seed)
    model, epochs = network(), job.scaled(EPOCHS)
    steps = epochs * -(-len(x) // BATCH)
    rate = keras.optimizers.schedules.CosineDecay(1e-4, steps, warmup_target=5e-3, warmup_steps=steps // 30)
    model.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.02),
        keras.losses.BinaryCrossentropy(from_logits=True),
        metrics=[keras.metrics.BinaryAccuracy(threshold=0.0)],
    )
    model.fit(x, y, batch_size=BATCH, epochs=epochs, validation_data=held_out, verbose=2)
    save_tflite(model, job.folder / "reference.tflite", splits.test.x[:200].astype(np.float32))
    measured = scores(splits, lambda rows: model.predict(rows, batch_size=BATCH, verbose=0)[:, 0] > 0)
    write_card(job, "reference", splits, measured)
