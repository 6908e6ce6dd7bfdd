"""All that a run's reports print, gathered from its folder, and the words that they share."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2

from hil.results.folder import TRACES
from hil.results.laboratory import Approval, Laboratory, basis_sha256
from hil.results.records import Run, Shot
from hil.results.tally import Clause, clauses
from hil.results.trace import Trace

LETTERS = {
    "pass": "P",
    "fail": "F",
    "inconclusive": "INC",
    "error": "ERR",
    "not_applicable": "N/A",
    "not_tested": "N/T",
    None: "N/R",
}


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"counted": counted, "percent": percent}
    return environment


@dataclass(frozen=True, eq=False)
class Findings:
    folder: Path
    run: Run
    shots: list[Shot]  # every line, with the attempts that a later one replaced
    laboratory: Laboratory
    logo: bytes | None
    evidence_sha256: str
    issued_at: str

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses(self.run, self.shots)

    @cached_property
    def standing(self) -> list[Shot]:
        return [shot for clause in self.clauses for shot in clause.shots]

    @cached_property
    def played(self) -> list[Shot]:
        return [shot for shot in self.standing if shot.played]

    @cached_property
    def basis_sha256(self) -> str:
        return basis_sha256(self.run.basis)

    @cached_property
    def approval(self) -> Approval | None:
        return self.laboratory.approval_of(self.run.basis)

    @property
    def verdict(self) -> str:
        return self.run.verdict_in_words.upper() + ("" if self.approval else " (provisional)")

    @property
    def standard(self) -> dict[str, Any]:
        return {"title": self.run.standard, "edition": "not stated", **self.run.basis.get("standard", {})}

    @property
    def detection_only(self) -> bool:
        return self.run.device.get("opening_time_s") == 0 and not self.run.device.get("contacts_measured")

    @property
    def stand_in(self) -> bool:
        """The device says that an emulator took its board's place."""
        return "stand-in" in self.run.device.get("identity", {})

    @property
    def qualifiers(self) -> list[str]:
        """What must be read with the verdict."""
        applying = {
            "no claim of conformity": not self.run.claims_conformity,
            "detection time only": self.detection_only,
            "emulated instruments, no hardware": self.run.bench.get("emulated"),
            "emulated device": self.stand_in,
            "uncalibrated": self.run.bench.get("uncalibrated"),
        }
        return [words for words, applies in applying.items() if applies]

    @cached_property
    def clause_column(self) -> tuple[str, float]:
        """Its title, and its share of a table's width in per cent. A clause may be a number or some words."""
        title = "Clause" if self.run.claims_conformity else "Condition"
        longest = max(len(name) for name in (title, *(clause.number for clause in self.clauses)))
        return title, min(max(8.5, 2 + 0.9 * longest), 20)

    def trace(self, shot: Shot) -> Trace | None:
        """None if it has none, or its file is lost or lies outside the folder."""
        if shot.trace is None or Path(shot.trace).parent != Path(TRACES):
            return None
        try:
            return Trace.load(self.folder / shot.trace, shot.trace_at)
        except (OSError, ValueError):
            return None

    def wording(self, name: str) -> list[str]:
        """The paragraphs of one passage of templates/wording.txt."""
        template = templates().get_template("wording.txt")
        context = template.new_context({"findings": self, "run": self.run, "device": self.run.device})
        paragraphs = "".join(template.blocks[name](context)).split("¶")
        return [text for part in paragraphs if (text := " ".join(filter(None, map(str.strip, part.split("\n")))))]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str:
    """Never rounded to the limit from either side."""
    if share is None:
        return "–"
    return f"{share * 100:.{2 if 0.99 < share < 1.01 and share != 1 else 0}f} %"


def moment(stamp: str) -> str:
    return stamp.replace("T", " ").replace("+00:00", " UTC")


def case_name(case: str, clause: str) -> str:
    return case.removeprefix(f"{clause}/")


def plain(value: Any) -> str:
    """Any value of a stored file, on one line."""
    if isinstance(value, dict):
        return ", ".join(
            f"{key} ({plain(item)})" if isinstance(item, dict) else f"{key} {plain(item)}"
            for key, item in value.items()
            if item is not None
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(plain, value))}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.8g}" if isinstance(value, float) else str(value)
