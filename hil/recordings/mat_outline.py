"""The names and shapes in a MAT-file of versions 5 to 7, without its values.

SciPy lists only the top level, and unpacks a struct whole. The layout is that of MathWorks' "MAT-File Format".
"""

import io
import math
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from hil.errors import InputError
from hil.recordings.recording import check_size

HEADER_BYTES = 128
BLOCK_BYTES = 1 << 20
COMPRESSED = 15  # a type of element
CELL, STRUCT, OBJECT, FUNCTION, OPAQUE = 1, 2, 3, 16, 17  # classes of matrix that hold further ones
NUMERIC = range(6, 16)
COMPLEX = 0x800  # among a matrix's flags
MAX_ARRAYS = 100_000  # SciPy makes Python objects of each, however little it holds


def mat_outline(path: Path) -> dict[str, Any]:
    """A struct is a dictionary, and real numbers a stand-in of their shape. Stops as soon as a limit is passed."""
    with path.open("rb") as file:
        walk = _Walk("<" if file.read(HEADER_BYTES).endswith(b"IM") else ">")
        variables = {}
        while tag := file.read(8):
            kind, size = struct.unpack(f"{walk.order}II", tag)
            start = file.tell()
            name, value, _ = walk.matrix(_Inflated(file), 0) if kind == COMPRESSED else walk.matrix(file, start - 8)
            variables[name or "__workspace"] = value
            file.seek(start + size)
    return variables


class _Inflated:
    """Reads forwards in a zlib stream, and keeps nothing of what it skips."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.inflater, self.position = file, zlib.decompressobj(), 0

    def seek(self, position: int) -> None:
        while self.position < position:
            self.read(min(position - self.position, BLOCK_BYTES))

    def read(self, size: int) -> bytes:
        found = b""
        while len(found) < size:
            packed = self.inflater.unconsumed_tail or self.file.read(io.DEFAULT_BUFFER_SIZE)
            more = self.inflater.decompress(packed, size - len(found))
            if not more and (self.inflater.eof or not packed):
                raise EOFError("a compressed variable ends early")
            found += more
        self.position += size
        return found


@dataclass
class _Walk:
    order: str
    values: int = 0
    arrays: int = 0

    def matrix(self, stream: BinaryIO | _Inflated, at: int) -> tuple[str, Any, int]:
        """The name and outline of the matrix whose tag is at `at`, and where it ends."""
        stream.seek(at)
        _, size = struct.unpack(f"{self.order}II", stream.read(8))
        at, end = at + 8, at + 8 + size
        self.arrays += 1
        if not size:
            return "", None, end
        flags, at = self._bytes(stream, at)
        (bits,) = struct.unpack_from(f"{self.order}I", flags)
        kind, shape, name = bits & 0xFF, [1], b""
        if kind != OPAQUE:
            dimensions, at = self._bytes(stream, at)
            name, at = self._bytes(stream, at)
            shape = np.frombuffer(dimensions, f"{self.order}u4").tolist()
        if kind in (CELL, STRUCT, OBJECT, FUNCTION, OPAQUE):
            return name.decode("latin-1"), self._contents(stream, at, end, kind, math.prod(shape)), end
        self.values += max(math.prod(shape), (end - at) // 8 - 1)
        check_size(self.values)
        return (
            name.decode("latin-1"),
            np.broadcast_to(0, shape) if kind in NUMERIC and not bits & COMPLEX else None,
            end,
        )

    def _contents(self, stream: BinaryIO | _Inflated, at: int, end: int, kind: int, count: int) -> Any:
        """Only a single struct's fields can be channels, but all else is unpacked with them."""
        fields: list[str] = []
        held: list[Any] = []
        if kind == STRUCT:
            length, at = self._bytes(stream, at)
            names, at = self._bytes(stream, at)
            (width,) = struct.unpack(f"{self.order}I", length)
            fields = [field.decode("latin-1") for field in np.frombuffer(names, f"S{width}")] if names else []
        for _ in range(3 if kind in (OBJECT, OPAQUE) else 0):  # the names of its class and the like
            _, at = self._bytes(stream, at)
        while max(self.arrays, count) <= MAX_ARRAYS:
            if at >= end:
                return dict(zip(fields, held, strict=False)) if count == 1 else None
            _, value, at = self.matrix(stream, at)
            held.append(value)
        raise InputError(f"it holds over {MAX_ARRAYS:,} separate arrays, which is the limit: save each signal as one")

    def _bytes(self, stream: BinaryIO | _Inflated, at: int) -> tuple[bytes, int]:
        """The data of an element of a matrix's header, and where it ends."""
        stream.seek(at)
        kind, size = struct.unpack(f"{self.order}II", tag := stream.read(8))
        if kind >> 16:  # up to four bytes lie in the tag itself
            return tag[4 : 4 + (kind >> 16)], at + 8
        if size > BLOCK_BYTES:
            raise ValueError(f"a header of {size:,} bytes")
        return stream.read(size), at + 8 + size + -size % 8
