"""Reads TOML files into strict models."""

import os.path
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from hil.errors import InputError

MAX_TOML_BYTES = 1_000_000
BACKSLASH = "between double quotes a backslash is an escape: write a path with /, or between single quotes"


class Section(BaseModel):
    """A table in a file: frozen, with no unknown key and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, keys: Any) -> Any:
        """True is no number, and a choice among words may be in any letter case."""
        for key, value in keys.items() if isinstance(keys, dict) else ():
            if not isinstance(value, bool | list | str) or not (field := cls.model_fields.get(key)):
                continue
            if isinstance(value, str):
                if get_origin(field.annotation) is Literal and value.lower() in get_args(field.annotation):
                    keys = keys | {key: value.lower()}
            elif bool in map(type, value if isinstance(value, list) else [value]) and "bool" not in str(
                field.annotation
            ):
                raise ValueError(f"`{key}` = {value!s:.60}: true or false does not belong here")
        return keys


class File(Section):
    """The top of a file."""

    schema_: Literal[1] = Field(1, alias="schema", exclude=True)


def _is_a_path(text: Any) -> Any:
    """Path takes "" for the folder itself, and TOML takes a Windows path's backslashes for escapes."""
    if isinstance(text, str) and not text.strip():
        raise ValueError("give a path, or leave the key out")
    if isinstance(text, str) and re.search(r"[\b\t\n\f\r]", text):
        raise ValueError(BACKSLASH)
    return text


def _beside_its_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(path)  # noqa: PTH111  Path's own raises on `~draft.toml`


RelativePath = Annotated[Path, BeforeValidator(_is_a_path), AfterValidator(_beside_its_file)]
M = TypeVar("M", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TOML_BYTES + 1)
        if len(raw) > MAX_TOML_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_TOML_BYTES:,} bytes for a TOML file")
        return tomllib.loads(text := raw.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}{_line_of(error, text)}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error


def _line_of(error: ValueError, text: str) -> str:
    """Spelt in ASCII, so that a no-break space or a curly quote shows."""
    if not (at := re.search(r"at line (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(at[1]) - 1].strip(" \t\r")
    return f": {line!a:.100}" + f"; {BACKSLASH}" * ("\\" in line)


def validate(model: type[M], data: Mapping[str, Any], path: Path) -> M:
    """Checks the contents of the file at `path`, and names every key that is wrong."""
    try:
        return model.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        # A list whose only entry is wrong is also reported as too short.
        faults = [e for e in error.errors() if e["type"] != "too_short" or len(e["input"]) == e["ctx"]["actual_length"]]
        raise InputError(f"{path}: " + "; ".join(map(_explain, faults[:10]))) from error


def load(model: type[M], path: Path) -> M:
    return validate(model, read_toml(path), path)


def _explain(error: Mapping[str, Any]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        return f"unknown key `{key}`"
    if error["type"] == "missing":
        return f"the key `{key}` is required"
    if isinstance(error["input"], dict):
        return f"`{key}`: {message}" if key else message
    return f"`{key}` = {error['input']!r:.60}: {message}"
