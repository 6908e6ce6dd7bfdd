"""`hil train`, at the least effort."""

import numpy as np
import pytest

from hil.cli import main
from hil.detectors.booster import BoosterModel
from hil.detectors.forest import load_forest
from hil.detectors.tflite import TfliteModel
from hil.errors import HilError
from hil.training.examples import gather, windows_of
from hil.training.job import Job
from hil.training.laboratories import four_branch_shot
from hil.training.shots import shot_rng

RATE_HZ = 25_000


def record(folder, count):
    """Each file has a current of its own; every other one starts to hiss after 0.2 s."""
    folder.mkdir()
    times_s = np.arange(10_000) / RATE_HZ
    for n in range(count):
        hiss = np.random.default_rng(n).normal(0, 0.4, len(times_s)) * (times_s >= 0.2) * (n % 2)
        np.savetxt(folder / f"{n}.csv", (5 + n) * np.sin(100 * np.pi * times_s) + hiss, "%.4f", header="A", comments="")
        label = 'expect = "trip"\narc_onset_s = 0.2' if n % 2 else 'expect = "hold"'
        keys = f'file = "{n}.csv"\nsample_rate_hz = {RATE_HZ}\namps_per_unit = 1\nmains_hz = 50\n'
        (folder / f"{n}.toml").write_text(keys + label)
    return folder


def train(name, folder, *words):
    assert main(["train", name, "--into", str(folder), *map(str, words)]) == 0
    return (folder / f"{name}.md").read_text(encoding="utf-8")


def test_no_shot_and_no_recorded_file_feeds_two_splits(tmp_path):
    folder = record(tmp_path / "own", 8)
    (folder / "9-again.toml").write_text((folder / "2.toml").read_text())

    def read(shot, rng):
        arcing = windows_of(shot, rng, 500, 8)[1]
        return np.full(len(arcing), shot.current.rms), arcing

    job = Job(tmp_path, recordings=folder)
    splits = gather(job, lambda rng, beyond: four_branch_shot(rng, RATE_HZ, 0.1, beyond), read, 20, RATE_HZ)
    parts = [set(part.x) for part in (splits.train, splits.validation, *splits.tests.values())]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 20 + 20 + 8
    assert set(splits.tests["Held-out recordings"].load) == {"2", "9-again", "3"}


def test_the_four_branch_shots_cover_all_fifteen_faults():
    assert len({four_branch_shot(shot_rng(n), 5_000, 0.01).faulty for n in range(250)}) == 15


def test_recordings_alone_teach_a_model_their_own_arc(tmp_path):
    folder = record(tmp_path / "own", 8)
    card = train("vmd-lightgbm", tmp_path, "--effort", 0.02, "--recordings", folder, "--no-simulated")
    assert "windows of the recordings in `own`" in card
    held_out = next(line for line in card.splitlines() if line.startswith("| Held-out recordings"))
    assert float(held_out.split("|")[3].strip(" %")) > 90
    assert BoosterModel(tmp_path / "vmd-lightgbm.txt").inputs == 12


def test_logitboost_is_rebuilt_alike_from_its_seed(tmp_path):
    cards = [train("ingo-logitboost", tmp_path / name, "--effort", 0.004) for name in "ab"]
    assert cards[0] == cards[1]
    assert cards[0].count("## Measured") == cards[0].count("## Choices") == 1
    assert np.array_equal(*(load_forest(tmp_path / name / "ingo-logitboost.npz").value for name in "ab"))


def test_the_arc_effnet_recipe_runs(tmp_path):
    assert "Beyond the training range" in train("arc-effnet", tmp_path, "--effort", 0.003)
    assert TfliteModel(tmp_path / "arc-effnet.tflite").outputs == 8


def test_arc_effnet_has_the_papers_parameters():
    from hil.training.recipes.arc_effnet import network

    assert network().count_params() == 81_608 + 74_624


@pytest.mark.parametrize("name", ["attention", "lite", "rime"])
def test_a_converted_network_answers_as_its_original(name, tmp_path):
    from hil.training.examples import Examples
    from hil.training.networks import save_tflite
    from hil.training.recipes import attention_cnn, rime_rescnn

    x = np.random.default_rng(0).uniform(-1, 1, (8, 22 if name == "rime" else 1000)).astype(np.float32)
    if name == "rime":
        model = rime_rescnn.network(rime_rescnn.Design(), Examples(x, x, x), np.eye(22)[:, :9])
    else:
        model = attention_cnn.network(*((range(10), 3) if name == "attention" else ([1, 3], 1)))
    save_tflite(model, tmp_path / "model.tflite", x)
    lite = TfliteModel(tmp_path / "model.tflite")
    assert np.allclose([lite(row) for row in x], model(x), atol=1e-5)
    if name == "lite":  # it reads 5 to 10 kHz and 15 to 20 kHz, and nothing else
        changed = [not np.array_equal(lite(x[0] + (np.arange(1000) // 100 == band)), lite(x[0])) for band in range(10)]
        assert np.flatnonzero(changed).tolist() == [1, 3]


def test_a_conversion_that_differs_replaces_nothing(tmp_path):
    from hil.training.networks import keras, save_tflite

    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    model.predict = lambda x, verbose: np.asarray(model(x)) + 0.01
    (path := tmp_path / "model.tflite").write_bytes(b"old")
    with pytest.raises(HilError, match="differs from its original"):
        save_tflite(model, path, np.ones((1, 3), np.float32))
    assert [p.read_bytes() for p in tmp_path.iterdir()] == [b"old"]


def test_a_model_quantised_to_bytes_is_read_in_its_own_units(tmp_path):
    from hil.training.networks import keras, tf

    x = np.random.default_rng(0).uniform(-3, 5, (50, 1, 4)).astype(np.float32)
    model = keras.Sequential([keras.Input(batch_shape=(1, 4)), keras.layers.Dense(2)])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], lambda: ([row] for row in x)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    (tmp_path / "bytes.tflite").write_bytes(converter.convert())
    lite = TfliteModel(tmp_path / "bytes.tflite")
    assert np.allclose([lite(row) for row in x], model(x[:, 0]), atol=0.15)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--effort 0.1", "would replace the model"),
        ("--recordings own", "would replace the model"),
        ("--effort nan --into out", "--effort is nan"),
        ("--seed -1", "--seed is -1"),
        ("--no-simulated", "give --recordings"),
        ("--recordings gone --into out", "gone is not a folder"),
        ("--recordings own --no-simulated --effort 0.002 --into out", "too few recordings"),
    ],
)
def test_bad_input_is_named(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "own", 2)
    assert main(["train", "ingo-logitboost", *words.split()]) == 2
    assert message in capsys.readouterr().err
