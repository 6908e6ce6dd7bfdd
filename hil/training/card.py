"""A model's card. What stands above its `Measured` heading is kept, and training writes the rest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.project import SHIPPED
from hil.training.examples import Splits
from hil.training.job import Job
from hil.training.metrics import SCORE_TITLES, Confusion, by_load, percent

MEASURED = "## Measured\n"

Classes = NDArray[Any]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def scores(
    splits: Splits, classify: Callable[[NDArray[Any]], Classes], is_arc: Callable[[Classes], Classes] | None = None
) -> dict[str, str]:
    """The sections that every card has. `is_arc` is for a model of more than two classes."""
    arc = is_arc or (lambda classes: classes != 0)
    answers = {title: classify(part.x) for title, part in splits.tests.items()}
    rows = []
    for title, part in splits.tests.items():
        exact = [percent(float(np.mean(answers[title] == part.y)))] if is_arc else []
        rows.append([title, len(part.y), *exact, *Confusion.of(arc(part.y), arc(answers[title])).percentages()])
    loads = by_load(splits.test.load, arc(splits.test.y), arc(next(iter(answers.values()))))
    return {
        "Arc or no arc, by window": table(["", "Windows", *["Right class"] * bool(is_arc), *SCORE_TITLES], rows),
        f"{next(iter(answers))}, by load": table(
            ["Load", "Windows", *SCORE_TITLES], ([load, c.count, *c.percentages()] for load, c in loads.items())
        ),
    }


def write_card(job: Job, name: str, splits: Splits, sections: dict[str, str]) -> None:
    path = job.folder / f"{name}.md"
    old = next((p for p in (path, SHIPPED / "devices/models" / path.name) if p.exists()), None)
    about = old.read_text(encoding="utf-8").partition(MEASURED)[0] if old else f"# {name}\n\n"
    sources = ["simulated shots"] * job.simulated + [f"the recordings in `{r.name}`" for r in [job.recordings] if r]
    measured = [
        MEASURED.strip(),
        f"Trained on {len(splits.train.y):,} windows of {' and '.join(sources)}, with seed {job.seed} and effort "
        f"{job.effort:g}. Accuracy on simulated shots says little about real arcs.",
        *(f"### {title}\n\n{text}" for title, text in sections.items()),
    ]
    path.write_text(about + "\n\n".join(measured) + "\n", encoding="utf-8")
    print("\n\n".join(measured), f"The model and its card are in {job.folder}", sep="\n\n")
