"""The laboratory's file: who tests for whom, which data it has signed off, and its signing key."""

import datetime
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationError

from hil.config import File, RelativePath, Section, load
from hil.errors import InputError

LABORATORY_FILE = "reports/laboratory.toml"
DETAILS, LOGO = "laboratory.json", "laboratory.png"  # in a run folder


class Approval(Section):
    """Someone has checked the tables, tests and circuits with this hash against the normative text."""

    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]
    by: str = Field(min_length=1)
    on: datetime.date


class Signing(Section):
    pkcs12: RelativePath  # the key and its certificate
    passphrase_env: str | None = None  # the environment variable that holds its passphrase


class Laboratory(File):
    """It is stored with a report, without its paths."""

    name: str = ""
    address: str = ""
    place_of_testing: str = ""
    customer: str = ""
    tested_by: str = ""
    authorised_by: str = ""
    deviations: str = ""  # from the method, in the laboratory's own words
    approval: tuple[Approval, ...] = ()
    logo: RelativePath | None = Field(None, exclude=True)
    signing: Signing | None = Field(None, exclude=True)

    @classmethod
    def stored(cls, details: bytes, path: Path) -> "Laboratory":
        try:
            return cls.model_validate_json(details)
        except ValidationError as error:
            raise InputError(f"{path} is damaged: give --lab the laboratory's file") from error

    def approval_of(self, basis: Mapping[str, Any]) -> Approval | None:
        return next((approval for approval in self.approval if approval.sha256 == basis_sha256(basis)), None)


def read_laboratory(path: Path) -> Laboratory:
    return load(Laboratory, path)


def basis_sha256(basis: Mapping[str, Any]) -> str:
    """The same for every device: which of the standard's tables serves it does not count."""
    signed = {key: value for key, value in basis.items() if key != "table"}
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()
