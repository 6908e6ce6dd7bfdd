"""Reads MATLAB and NumPy files, whose variables' names say which is time, rate or signal."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hil.errors import InputError
from hil.recordings import timebase, units
from hil.recordings.mat_outline import mat_outline
from hil.recordings.recording import MAX_CHANNELS, Channel, Recording, check_channels, check_size, parsing
from hil.recordings.timebase import TimeBase

RATE_NAMES = re.compile(r"fs|sr|(?:sampl(?:e|ing)_?)?rate|sampl(?:e|ing)_?freq(?:uency)?", re.I)
INTERVAL_NAMES = re.compile(r"dt|ts|tinterval|xinc|increment|sampl(?:e|ing)_?(?:interval|period)", re.I)
UNIT_NAMES = re.compile(r"(?:vertical|y)?_?units?", re.I)
TIME_NAMES = re.compile(r"t|tout|times?|timestamps?|zeit", re.I)


def read_numpy(path: Path) -> Recording:
    with parsing("NumPy"):
        try:
            file = np.load(path, mmap_mode="r", allow_pickle=False)
            if isinstance(file, np.ndarray):
                return Recording(path, "NumPy", channels_of({"array": file}))
            with file:
                members = {n[:-4]: n for n in file.zip.namelist() if n.endswith(".npy") and not n.startswith("__")}
                check_limits({name: _declared(file.zip.open(member)) for name, member in members.items()})
                return Recording(path, "NumPy", channels_of({name: file[member] for name, member in members.items()}))
        except ValueError as error:
            if re.search("pickle|Python objects", str(error)):
                raise InputError("it is not plain arrays of numbers, and pickles are never opened") from error
            raise


def _declared(member: IO[bytes]) -> NDArray[Any]:
    """Version 3 of the format differs from 2 only in how the names of fields are encoded."""
    npy = np.lib.format
    with member:
        read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)
    return stand_in(shape, dtype)


def read_mat(path: Path) -> Recording:
    from scipy.io import matlab

    with parsing("MATLAB"):
        if (version := matlab.matfile_version(path)[0]) == 2:
            return Recording(path, "MATLAB 7.3", channels_of(_hdf5_variables(path)))
        if version == 1:
            check_limits(mat_outline(path))
        else:  # version 4 has neither structs nor compression
            listed = matlab.whosmat(path)
            check_limits({name: stand_in(shape, "S1" if kind == "char" else float) for name, shape, kind in listed})
        return Recording(path, "MATLAB", channels_of(matlab.loadmat(path, simplify_cells=True)))


def _hdf5_variables(path: Path) -> dict[str, Any]:
    import h5py

    with h5py.File(path, "r") as file:
        names: list[str] = []
        file.visit(names.append)
        sets = {n: file[n] for n in names if isinstance(file[n], h5py.Dataset) and not n.startswith("#")}
        sets = {n: s for n, s in sets.items() if not s.attrs.get("MATLAB_empty") and s.dtype.kind in "biuf"}
        texts = {name for name, s in sets.items() if s.attrs.get("MATLAB_class") == b"char"}
        check_limits({name: stand_in(s.shape, "S1" if name in texts else s.dtype) for name, s in sets.items()})
        return {name: "".join(map(chr, s[()].ravel())) if name in texts else s[()] for name, s in sets.items()}


def stand_in(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that takes no memory, for one that has not been read."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def check_limits(variables: Mapping[str, Any]) -> None:
    """Looks at no value, so stand-ins will do."""
    flat = list(_flattened(variables))
    check_size(sum(max(array.size, array.nbytes // 8) for _, array in flat))
    channels = 0
    for name, array in flat:
        if _is_series(array) and not _is_time(name, array):
            channels += (columns := array.size // max(array.shape))
            if columns > MAX_CHANNELS:
                raise InputError(f"`{name}` is {array.shape[0]} by {array.shape[1]}: save one recording in a file")
    check_channels(channels)


def channels_of(variables: Mapping[str, Any]) -> tuple[Channel, ...]:
    """Each vector is a channel. Its clock and unit come from its own struct, or else from the top level."""
    check_limits(variables)
    flat = dict(_flattened(variables))
    scalars = {name: array.item() for name, array in flat.items() if array.size == 1}
    vectors: dict[str, NDArray[Any]] = {}
    clocks: dict[str, tuple[int, TimeBase]] = {}
    for name, array in flat.items():
        if not _is_series(array):
            continue
        scope, (_, unit) = name.rpartition("/")[0], units.split_heading(name.rpartition("/")[2])
        if array.dtype.kind in "mM":
            clocks[scope] = array.size, _clock((array.ravel() - array.flat[0]) / np.timedelta64(1, "s"), "s")
        elif _is_time(name, array):
            clocks[scope] = len(array), _clock(array, unit)
        elif array.ndim == 1:
            vectors[name] = array
        else:
            columns = array.T if array.shape[0] >= array.shape[1] else array
            if (first := _clock(columns[0], None)).rate_hz or (np.diff(columns[0].astype(float)) > 0).all():
                clocks[scope], columns = (columns.shape[1], first), columns[1:]
            vectors |= {f"{name} {n}": column for n, column in enumerate(columns, 1)}

    def stated(name: str, pattern: re.Pattern[str], base: str = "") -> Any:
        for scope in (name.rpartition("/")[0], ""):
            for key, value in scalars.items():
                bare, unit = units.split_heading(key.rpartition("/")[2])
                if key.rpartition("/")[0] == scope and pattern.fullmatch(bare) and isinstance(value, str) != bool(base):
                    return value * (units.factor(unit, base) or 1.0) if base else value
        return None

    channels = []
    for name, samples in vectors.items():
        rate_hz = stated(name, RATE_NAMES, "Hz")
        base = timebase.from_interval(1 / rate_hz if rate_hz else stated(name, INTERVAL_NAMES, "s"))
        count, clock = clocks.get(name.rpartition("/")[0]) or clocks.get("") or (0, base)
        if count == len(samples) and not (base.rate_hz and clock.rate_hz):
            base = clock
        unit = stated(name, UNIT_NAMES) or units.split_heading(name.rpartition("/")[2])[1]
        channels.append(Channel(name, units.symbol(unit), np.array(samples, np.float32), *base))
    return tuple(channels)


def _is_series(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biufmM" and array.size > 1 and array.ndim <= 2


def _is_time(name: str, array: NDArray[Any]) -> bool:
    bare, _ = units.split_heading(name.rpartition("/")[2])
    return array.dtype.kind in "mM" or (array.ndim == 1 and bool(TIME_NAMES.fullmatch(bare)))


def _clock(times: NDArray[Any], unit: str | None) -> TimeBase:
    unit_s = units.factor(unit, "s")
    base = timebase.from_times(times.astype(float) * (unit_s or 1.0))
    return base if unit_s else timebase.if_seconds(base)


def _flattened(variables: Mapping[str, Any], scope: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            yield from _flattened({field: value[field] for field in value.dtype.names}, scope)
        elif isinstance(value, dict):
            yield from _flattened(value, f"{scope}{name}/")
        elif not name.startswith("__") and not isinstance(value, list):
            yield scope + name, np.squeeze(value)
