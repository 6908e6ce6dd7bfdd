"""Loads a detector, says exactly what was loaded, and holds it to its interface."""

from __future__ import annotations

import hashlib
import importlib
import json
import operator
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hil.agent.wire import Channels

MAX_DIAGNOSTICS_BYTES = 100_000
MAX_PATH_LENGTH = 250  # a longer option is text, and asking the file system about it would raise


def create(entry: str, /, *arguments: Any, **options: Any) -> Any:
    """An instance of `file.py:Class` or `package.module:Class`."""
    source, _, name = entry.rpartition(":")
    return getattr(_module(source), name)(*arguments, **options)


_loaded: dict[str, ModuleType] = {}


def _module(source: str) -> ModuleType:
    if source not in _loaded:
        if source.endswith(".py"):
            path = Path(source).absolute()
            sys.path.insert(0, str(path.parent))
            module = ModuleType(path.stem)
            module.__file__ = str(path)
            sys.modules.setdefault(path.stem, module)
            # From the source that is hashed: cached bytecode outlives an edit made within the same second.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        else:
            sys.path.append(str(Path.cwd()))
            module = importlib.import_module(source)
        _loaded[source] = module
    return _loaded[source]


def named_files(option: Any, folder: Path) -> Iterator[Path]:
    """The files that options name, at any depth, as they are spelt there."""
    if isinstance(option, (dict, list)):
        for value in option.values() if isinstance(option, dict) else option:
            yield from named_files(value, folder)
    elif isinstance(option, str) and len(option.encode()) < MAX_PATH_LENGTH and (folder / option).is_file():
        yield Path(option)


def identity(detector: Any, entry: str, options: Mapping[str, Any]) -> dict[str, str]:
    """Hashed here, where they run: the entry's file, the modules that it imported from beside it, and its models."""
    found = {"detector version": str(detector.version)} if getattr(detector, "version", None) else {}
    module = _module(entry.rpartition(":")[0])
    if module.__file__ and module.__package__ != __package__:
        source = Path(module.__file__)
        found[f"{source.name} sha256"] = _sha256(source)
        if beside := sorted(set(_imported_beside(module, source.parent)) - {source}):
            found["imported code sha256"] = hashlib.sha256("".join(map(_sha256, beside)).encode()).hexdigest()
    files = list(dict.fromkeys(named_files(dict(options), Path())))
    for path in files:
        namesakes = sum(other.name == path.name for other in files)
        found[f"{path.name if namesakes == 1 else path.as_posix()} sha256"] = _sha256(path)
    return found


def _imported_beside(module: ModuleType, folder: Path) -> Iterator[Path]:
    for name, other in list(sys.modules.items()):
        file = getattr(other, "__dict__", {}).get("__file__")
        if file and folder in Path(file).parents:
            # A virtual environment may lie in the folder too, but its modules are not named after their place in it.
            top = Path(file).relative_to(folder).parts[0].partition(".")[0]
            if module.__package__ or top == name.partition(".")[0]:
                yield Path(file)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def feed(detector: Any, channels: Channels, start: int, end: int) -> int | None:
    """Gives it one block, as copies, so that none shows what is to come. Returns the index in the block of its trip."""
    block = {name: samples[start:end].copy() for name, samples in channels.items()}
    index = detector.feed(block.pop("current_a"), **block)
    if index is None:
        return None
    # numpy 1 lets its bool pass for an index.
    if type(index).__name__ in ("bool", "bool_") or not hasattr(index, "__index__") or not 0 <= index < end - start:
        raise ValueError(f"feed() returned {index!r:.60}; expected None or an index from 0 to {end - start - 1}")
    return operator.index(index)


def diagnostics(detector: Any) -> dict[str, Any] | None:
    if not hasattr(detector, "diagnostics"):
        return None
    text = json.dumps(dict(detector.diagnostics()), default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    if len(text) > MAX_DIAGNOSTICS_BYTES:
        return {"left_out": f"{len(text):,} bytes of JSON, over the limit of {MAX_DIAGNOSTICS_BYTES:,}"}
    plain: dict[str, Any] = json.loads(text, parse_constant=str)
    return plain
