"""Builds a run's reports and seals its folder."""

from collections.abc import Sequence

from hil.report import fonts
from hil.report.findings import Findings, templates
from hil.report.letterhead import laboratory_files
from hil.report.page import run_page
from hil.report.pdf import run_pdf
from hil.report.spreadsheet import shots_csv
from hil.results import manifest
from hil.results.folder import RUN, RunFolder, judged, now, stored
from hil.results.laboratory import DETAILS, LOGO, Laboratory
from hil.results.records import Run, Shot
from hil.results.summary import SUMMARY, Summary

PDF = "report.pdf"


def load_fonts_and_templates() -> None:
    """Most of a small report's time. It can be spent early, while something else is waited for."""
    for font in (fonts.REGULAR, fonts.BOLD):
        fonts.widths(font)
    for name in ("wording.txt", "run.html", "page.html"):
        templates().get_template(name)


def end_run(
    folder: RunFolder, laboratory: Laboratory, *, aborted: bool = False, objections: Sequence[str] = ()
) -> tuple[Run, list[Shot]]:
    """The verdict reaches the disk together with the reports, so a run that dies before that is never a pass."""
    run, shots = folder.read()
    run = judged(run.model_copy(update={"finished_at": None if aborted else now()}), shots, objections)
    record = {RUN: stored(run)}
    hashes = manifest.evidence(manifest.hash_files(folder.path)) | manifest.hash_contents(record)
    _publish(folder, run, shots, laboratory, laboratory_files(laboratory) | record, hashes)
    return run, shots


def report_again(folder: RunFolder, laboratory: Laboratory | None = None) -> tuple[Run, list[str]]:
    """The run, and any changes to its evidence. Those bar a pass, and the manifest goes on showing them."""
    with folder.held():
        run, shots = folder.read()
        found, listed = manifest.evidence(manifest.hash_files(folder.path)), manifest.read_manifest(folder.path)
        listed = found if listed is None else manifest.evidence(listed)
        if changes := manifest.differences(listed, found):
            run = judged(run, shots, [f"the stored evidence does not match its manifest: {'; '.join(changes[:3])}"])
        files = laboratory_files(laboratory) if laboratory else folder.laboratory_files()
        laboratory = laboratory or Laboratory.stored(files.get(DETAILS, b"{}"), folder.path / DETAILS)
        _publish(folder, run, shots, laboratory, files, listed)
    return run, changes


def _publish(
    folder: RunFolder,
    run: Run,
    shots: list[Shot],
    laboratory: Laboratory,
    files: dict[str, bytes],
    evidence: manifest.Hashes,
) -> None:
    findings = Findings(folder.path, run, shots, laboratory, files.get(LOGO), manifest.evidence_sha256(evidence), now())
    pdf = run_pdf(findings)
    if laboratory.signing:
        from hil.report.signature import signed

        pdf = signed(pdf, laboratory.signing)
    files = {
        **folder.superseded(),
        PDF: pdf,
        "report.html": run_page(findings),
        "shots.csv": shots_csv(shots),
        SUMMARY: Summary.of(run, shots).model_dump_json().encode(),
        **files,
    }
    folder.seal(files, evidence)
