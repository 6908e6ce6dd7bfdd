"""Reads TOML files into strict models."""

import os.path
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from hil.errors import InputError

MAX_TOML_BYTES = 1_000_000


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


def _beside_its_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(path)  # noqa: PTH111  Path's own raises on `~draft.toml`


RelativePath = Annotated[Path, AfterValidator(_beside_its_file)]
M = TypeVar("M", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TOML_BYTES + 1)
        if len(raw) > MAX_TOML_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_TOML_BYTES:,} bytes for a TOML file")
        return tomllib.loads(raw.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error


def validate(model: type[M], data: Mapping[str, Any], path: Path) -> M:
    """Checks the contents of the file at `path`, and names every key that is wrong."""
    try:
        return model.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise InputError(f"{path}: " + "; ".join(_explain(e) for e in error.errors()[:10])) from error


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
