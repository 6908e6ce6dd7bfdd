"""The user's labelled recordings, as shots to train on."""

from itertools import cycle
from pathlib import Path

from hil.circuit.four_branch import BRANCHES
from hil.config import load
from hil.recordings.labelled import file_sha256, load_labelled
from hil.recordings.manifest import Manifest, manifests_in
from hil.training.circuits import CLASS_OF
from hil.training.shots import LabelledShot

DEAL = (0, 2, 0, 1, 0, 0, 0, 0)  # the split that each file of a kind goes to in turn: training, validation or test
BRANCH_OF = dict(zip(("resistive", "gas_discharge", "motor", "power_electronics"), BRANCHES, strict=True))


def recorded_splits(folder: Path, rate_hz: float) -> list[list[LabelledShot]]:
    """Excerpts of one file stay together. A recording's load is its `masking_load`, or else taken to be resistive."""
    splits: list[list[LabelledShot]] = [[], [], []]
    turns = {"trip": cycle(DEAL), "hold": cycle(DEAL)}
    split_of: dict[str, int] = {}
    for name, path in manifests_in(folder).items():
        manifest, recording = load(Manifest, path), load_labelled(path)
        if (file := file_sha256(manifest.file)) not in split_of:
            split_of[file] = next(turns[recording.expect])
        load_class = CLASS_OF.get(manifest.masking_load or "", "resistive")
        current = recording.current.resampled(rate_hz)
        peak_a = 2**0.5 * (manifest.arc_current_a or current.between(recording.arc_onset_s or 0).rms)
        splits[split_of[file]].append(
            LabelledShot(
                current, recording.mains_hz, recording.arc_onset_s, name, load_class, peak_a, (BRANCH_OF[load_class],)
            )
        )
    return splits
