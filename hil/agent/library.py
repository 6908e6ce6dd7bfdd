"""A shared library with the interface of devices/afdd.h, as a detector."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Mapping
from ctypes import c_char_p, c_double, c_float, c_int32, c_void_p
from typing import Any

NO_TRIP = -1


class Library:
    def __init__(self, path: str, sample_rate_hz: float, mains_hz: float, options: Mapping[str, float]) -> None:
        self.library, self.rates_hz = ctypes.CDLL(path), (sample_rate_hz, mains_hz)
        self._reset = self._function("afdd_reset", None, c_float, c_float)
        self._feed = self._function("afdd_feed", c_int32, c_void_p, c_void_p, c_void_p, c_int32)
        if hasattr(self.library, "afdd_version"):
            self.version = (self._function("afdd_version", c_char_p)() or b"").decode(errors="replace")
        for name, value in options.items():
            if self._function("afdd_option", c_int32, c_char_p, c_double)(name.encode(), value):
                raise ValueError(f"afdd_option() refused `{name}` = {value}")

    def _function(self, name: str, result: Any, *arguments: Any) -> Any:
        if not hasattr(self.library, name):
            raise ValueError(f"the library does not export {name}(): include afdd.h, and define it as declared there")
        function = getattr(self.library, name)
        function.restype, function.argtypes = result, arguments
        return function

    def reset(self) -> None:
        self._reset(*self.rates_hz)

    def feed(self, current_a: Any, voltage_v: Any = None, zero_cross: Any = None) -> int | None:
        pointers = (None if samples is None else samples.ctypes.data for samples in (current_a, voltage_v, zero_cross))
        index: int = self._feed(*pointers, len(current_a))
        if not NO_TRIP <= index < len(current_a):
            raise ValueError(f"afdd_feed() returned {index}; expected -1 or an index from 0 to {len(current_a) - 1}")
        return None if index == NO_TRIP else index

    def diagnostics(self) -> Any:
        if not hasattr(self.library, "afdd_diagnostics"):
            return {}
        text = self._function("afdd_diagnostics", c_char_p)() or b"{}"
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):  # such as printf's "nan": worth keeping, and no reason to lose the shot
            return {"text": text.decode(errors="replace")}
