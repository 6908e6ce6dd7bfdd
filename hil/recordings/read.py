"""Reads any recording, by its file's ending."""

from pathlib import Path

import numpy as np

from hil.errors import InputError
from hil.recordings.recording import Recording
from hil.recordings.text import read_text


def read_recording(path: Path) -> Recording:
    try:
        with np.errstate(all="ignore"):
            return read_text(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
