"""One driver a file, each filling a role of `hil.bench.roles` and naming itself `DRIVER`."""

import importlib
import runpy
from functools import cache

from hil.bench.roles import Instrument

DRIVERS = (
    "keysight_33500",
    "keysight_infiniivision",
    "rigol_ds1000z",
    "ni_daq",
    "sound_card",
    "modbus_relays",
    "keysight_ac6800",
    "chroma_61500",
)


@cache
def find_driver(name: str) -> type[Instrument]:
    """One of ours, or `file.py:Class`."""
    path, _, class_name = name.rpartition(":")
    if name in DRIVERS:
        driver = importlib.import_module(f"{__name__}.{name}").DRIVER
    elif path.endswith(".py"):
        try:
            driver = runpy.run_path(path).get(class_name)
        except Exception as error:
            raise ValueError(f"the driver {path} does not load: {type(error).__name__}: {error}") from error
    else:
        raise ValueError(f"`driver` is {name!r}; expected one of {', '.join(DRIVERS)}, or file.py:Class")
    if not (isinstance(driver, type) and issubclass(driver, Instrument)):
        raise ValueError(f"{path} has no class `{class_name}` that fills a role of hil.bench.roles")
    if missing := driver.__abstractmethods__:
        raise ValueError(f"the driver `{class_name}` lacks {', '.join(sorted(missing))}")
    return driver
