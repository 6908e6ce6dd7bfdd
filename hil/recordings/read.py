"""Reads any recording, by its file's ending. Each reader is imported only when it is needed."""

import pkgutil
from pathlib import Path

import numpy as np

from hil.errors import InputError
from hil.recordings.recording import Recording, check_channels

MAX_BYTES = 4_000_000_000
READERS = {
    ".wfm": "scopes:read_scope",
    ".bin": "scopes:read_scope",
    ".trc": "scopes:read_lecroy",
    ".isf": "isf:read_isf",
    ".tdms": "labview:read_tdms",
    ".lvm": "labview:read_lvm",
    ".cfg": "fault_record:read_comtrade",
    ".cff": "fault_record:read_comtrade",
    ".wav": "wav:read_wav",
    ".mat": "arrays:read_mat",
    ".npy": "arrays:read_numpy",
    ".npz": "arrays:read_numpy",
}
REFUSED = {
    **dict.fromkeys((".pkl", ".pickle"), "a pickle can run code, so none is ever opened: save it as .npz"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "workbooks are not read: save the sheet as CSV"),
    **dict.fromkeys((".zip", ".gz", ".7z"), "archives are not read: unpack it"),
    ".psdata": "PicoScope's own format is not documented: save it as CSV or .mat",
    ".toml": "this is a manifest: name the file that it describes",
}


def read_recording(path: Path) -> Recording:
    """Anything with an ending that is not listed is read as delimited text."""
    check_file(path)
    try:
        if path.suffix.lower() in REFUSED:
            raise InputError(REFUSED[path.suffix.lower()])
        own = _main_file(path)
        reader = pkgutil.resolve_name(f"{__package__}.{READERS.get(own.suffix.lower(), 'text:read_text')}")
        with np.errstate(all="ignore"):
            recording: Recording = reader(own)
        check_channels(len(recording.channels))
        if not any(len(channel.samples) for channel in recording.channels):
            raise InputError("it holds no channel with samples")
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return recording


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"{path}: {size:,} bytes is over the limit of {MAX_BYTES:,} for a recording: save a part of it"
        )


def files_of(path: Path) -> list[Path]:
    """A recording's files: COMTRADE and Rohde & Schwarz keep settings and samples apart."""
    path = _main_file(path)
    endings = {".cfg": (".dat", ".DAT"), ".bin": (".Wfm.bin",)}.get(path.suffix.lower(), ())
    return [path, *[beside for ending in endings if (beside := path.with_suffix(ending)).is_file()][:1]]


def _main_file(path: Path) -> Path:
    name = path.name.lower()
    if name.endswith(".wfm.bin"):
        return path.with_name(path.name[: -len(".wfm.bin")] + ".bin")
    settings = [path.with_suffix(ending) for ending in (".cfg", ".CFG") if name.endswith(".dat")]
    return next((beside for beside in settings if beside.is_file()), path)
