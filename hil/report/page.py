"""One self-contained HTML page for a run, to filter its shots and zoom into their waveforms."""

import base64
import io
from itertools import chain
from typing import Any

import numpy as np

from hil.report.findings import Findings, templates
from hil.results.records import Shot
from hil.waveform import Samples

FULL_SCALE = 32767


def run_page(findings: Findings) -> bytes:
    counting = set(map(id, findings.standing))
    replaced = [shot for shot in findings.shots if id(shot) not in counting]
    shots = chain(
        (_shot(findings, shot) for shot in findings.standing),
        (_shot(findings, shot) | {"verdict": "retried"} for shot in replaced),
    )
    page = io.BytesIO()  # a shot at a time, so that the traces are in memory only once
    templates().get_template("run.html").stream(findings=findings, run=findings.run, data=shots).dump(page, "utf-8")
    return page.getvalue()


def _shot(findings: Findings, shot: Shot) -> dict[str, Any]:
    keys = shot.model_dump(mode="json", exclude_none=True) | {
        "share": shot.share_of_limit,
        "deadline": shot.deadline_s,
        "trace": None,
    }
    if trace := findings.trace(shot):
        keys["trace"] = {
            "outline": _packed(trace.outline_a, trace.outline_s),
            "detail": _packed(trace.detail_a, trace.detail_s),
        }
    return keys


def _packed(samples: Samples, span_s: tuple[float, float]) -> dict[str, Any]:
    samples = np.nan_to_num(samples)
    step_a = (float(np.abs(samples).max(initial=0)) or 1.0) / FULL_SCALE
    codes = np.rint(samples / step_a).astype("<i2")
    return {"span": span_s, "step": step_a, "codes": base64.b64encode(codes.tobytes()).decode()}
