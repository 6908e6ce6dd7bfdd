"""The PDF, read back with poppler and pypdf."""

import csv
import json
import re
import subprocess

import pytest
from PIL import Image
from pypdf import PdfReader

from hil.duts.device import STAND_IN

LETTERS = {"pass": "P", "fail": "F"}


@pytest.fixture
def edited(copy_of, hil, pdf_text):
    """The pages of a run whose record or shots were changed before it was sealed."""

    def report(ran, shot=dict, **keys):
        folder = copy_of(ran)
        (folder / "manifest.sha256").unlink()
        (folder / "run.json").write_text(json.dumps(ran.run | keys))
        (folder / "shots.jsonl").write_text("".join(json.dumps(s) + "\n" for s in map(shot, ran.shots) if s))
        assert hil("report", folder)[0] == 0
        return folder, pdf_text(folder / "report.pdf")

    return report


def test_the_cover_says_what_was_tested_and_what_the_report_is(passed, pdf_text):
    cover = pdf_text(passed.folder / "report.pdf")[0]
    expected = ["PASS (provisional)", "pre-compliance evidence by replay", "hold for the tested item only"]
    expected += ["Small AFDD", "SN-0042", "Level of testing virtual", "0 recorded, 15 simulated", "KS C IEC 62606:2014"]
    assert [words for words in (*expected, *passed.run["device"]["identity"].values()) if words not in cover] == []


def test_every_shot_is_in_the_tables_with_its_time_limit_and_verdict(failed, pdf_text):
    text = " ".join(pdf_text(failed.folder / "report.pdf"))
    for shot in failed.shots:
        result, letter = re.search(
            rf"Shot {shot['repeat']}, simulated, seed {shot['seed']} (.*?) ([PF]) ", text
        ).groups()
        assert letter == LETTERS[shot["verdict"]]
        numbers = [float(number) for number in re.findall(r"\d+\.?\d*", result)]
        if shot["limit_s"]:
            assert numbers[:2] == pytest.approx([shot["trip_time_s"] * 1000, shot["limit_s"] * 1000], abs=0.006)
        elif shot["limit_half_cycles"]:
            assert numbers == [shot["half_cycles"], 12]


def test_each_failure_and_each_clause_s_closest_pass_has_its_waveform(failed, pdf_text):
    text = " ".join(pdf_text(failed.folder / "report.pdf"))
    drawn = re.findall(r"([PF]) (9\.9\S+/\S+), shot (\d) ", text)
    failures = [shot for shot in failed.shots if shot["verdict"] == "fail"]
    assert [d for d in drawn if d[0] == "F"] == [("F", shot["case"], str(shot["repeat"])) for shot in failures]
    closest = max((s for s in failed.shots if s["case"].endswith("/2.5A")), key=lambda shot: shot["trip_time_s"])
    assert ("P", closest["case"], str(closest["repeat"])) in drawn
    assert len(drawn) == 3 + 4
    for shot in failures:
        assert f"arc onset at {shot['arc_onset_s']:.4f} s trip at {shot['trip_at_s']:.4f} s" in text


def test_the_matrix_gives_the_margin_and_the_circuits_come_from_the_stored_data(passed, edited):
    basis = passed.run["basis"]
    basis["circuits"]["series"]["branch"][0] |= {"resistance_ohm": 0.77, "inductance_h": 33e-6}
    text = " ".join(edited(passed, basis=basis)[1])
    slowest_s = max(shot["trip_time_s"] for shot in passed.shots if shot["masking_load"])
    assert f"Electric hand tool P +{(1 - slowest_s / 1.0) * 100:.0f} %" in text
    assert "line 0.77 Ω, 33 µH" in text.replace("\N{OHM SIGN}", "Ω").replace("μ", "µ")


def test_every_page_is_numbered_and_the_contents_and_bookmarks_are_true(failed, pdf_text):
    pages = pdf_text(failed.folder / "report.pdf")
    for number, page in enumerate(pages, 1):
        assert page.endswith(f"Report {failed.run['id']} Page {number} of {len(pages)}")
    assert ["End of report" in page for page in pages] == [False] * (len(pages) - 1) + [True]
    assert "Summary" in pages[1] and "Contents" in pages[2]
    reader = PdfReader(failed.folder / "report.pdf")
    bookmarks = {m.title: reader.get_destination_page_number(m) for m in reader.outline if not isinstance(m, list)}
    assert len(bookmarks) >= 9
    for title, page in bookmarks.items():
        assert title in pages[page]
        assert f"{title} {page + 1} " in pages[2]


def test_fonts_are_embedded_and_plots_are_vectors(failed):
    fonts = subprocess.run(["pdffonts", failed.folder / "report.pdf"], capture_output=True, text=True).stdout
    assert {line.split()[-5] for line in fonts.splitlines()[2:]} == {"yes"}
    assert not any(page.images for page in PdfReader(failed.folder / "report.pdf").pages)


def test_a_name_prints_as_typed(failed, pdf_text):
    assert "Device Müller & Łukasz <b>电弧 </script>" in pdf_text(failed.folder / "report.pdf")[0]


def test_a_character_that_cannot_be_printed_is_spelt_out(passed, edited):
    cover = edited(passed, device=passed.run["device"] | {"name": "กA\x07 אב Cafe\u0301"})[1][0]
    assert "Device [U+0E01]A[U+0007] [U+05D0][U+05D1] Café" in cover


def test_text_longer_than_a_page_stays_inside_the_margins(passed, edited):
    reason = "x" * 900 + "a line of a traceback\n" * 5000
    folder, pages = edited(passed, lambda s: s | {"verdict": "error", "reason": reason} if s["repeat"] == 1 else s)
    assert "more characters" in " ".join(pages)
    assert "Contents" in pages[2]
    boxes = subprocess.run(["pdftotext", "-bbox", folder / "report.pdf", "-"], capture_output=True, text=True).stdout
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 595.3 - 47


def test_a_long_table_loses_no_row_and_parts_no_shot_from_its_case(passed, write_run, hil, pdf_text):
    shots = [shot | {"case": f"9.9.2.2/case{n}", "seed": n} for n in range(60) for shot in passed.shots[:3]]
    shots += [passed.shots[3] | {"repeat": n, "seed": 1000 + n} for n in range(1, 120)]
    folder = write_run("long", shots)
    assert hil("report", folder)[0] == 0
    pages = pdf_text(folder / "report.pdf")
    assert sorted(map(int, re.findall(r"simulated, seed (\d+)", " ".join(pages)))) == sorted(s["seed"] for s in shots)
    for page in pages:
        assert all(f" case{seed} " in page for seed in re.findall(r"simulated, seed (\d\d?) ", page))


def test_a_run_with_no_shots_has_a_report(passed, edited):
    assert "5 of 5 required cases not run" in edited(passed, lambda shot: None, finished_at=None)[1][0]


def test_instruments_are_listed_and_an_emulated_bench_is_named_on_the_cover(passed, edited):
    scope = {"role": "digitiser", "model": "DS1054Z", "serial_number": "DS1ZA17", "calibrated": "2026-05-04"}
    bench = {"name": "Rack", "kind": "instruments", "equipment": [scope], "emulated": True, "uncalibrated": True}
    cover, *pages = edited(passed, bench=bench, level="signal")[1]
    assert "emulated instruments, no hardware; uncalibrated" in cover
    assert "digitiser DS1054Z DS1ZA17 2026-05-04" in " ".join(pages)


def test_a_stand_in_is_never_called_the_device_s_own_processor(passed, edited):
    cover = edited(passed, level="processor", device=passed.run["device"] | {"identity": STAND_IN})[1][0]
    assert ("Verdict; emulated device" in cover, "own processor" in cover) == (True, False)


def test_a_plan_that_claims_no_conformity_gives_times_by_condition(passed, edited):
    cover, *pages = edited(passed, claims_conformity=False)[1]
    assert "no claim of conformity" in cover
    times_ms = [shot["trip_time_s"] * 1000 for shot in passed.shots if shot["clause"] == "9.9.2.2"]
    assert re.search(rf"9\.9\.2\.2 6 of 6 {sum(times_ms) / 6:.1f} \S+ {max(times_ms):.1f} 500–1000", " ".join(pages))


def test_the_verdict_is_provisional_until_these_very_data_are_signed_off(passed, copy_of, hil, pdf_text, tmp_path):
    folder, laboratory = copy_of(passed), tmp_path / "laboratory.toml"
    printed = re.search(r"SHA-256 of these data (\w{64})", " ".join(pdf_text(folder / "report.pdf")))[1]
    Image.new("RGB", (300, 100), "navy").save(tmp_path / "logo.jpg")
    for sha256, provisional in (("0" * 64, True), (printed.upper(), False)):
        laboratory.write_text(
            'name = "Prüfstelle Nord"\ncustomer = "Breakers Ltd"\nlogo = "logo.jpg"\n'
            f'[[approval]]\nsha256 = "{sha256}"\nby = "Quality"\non = 2027-01-02',
            encoding="utf-8",
        )
        assert hil("report", folder, "--lab", laboratory)[0] == 0
        assert ("provisional" in pdf_text(folder / "report.pdf")[0].lower()) == provisional
    laboratory.unlink()
    assert hil("report", folder)[0] == 0
    cover = pdf_text(folder / "report.pdf")[0]
    assert all(words in cover for words in ("Prüfstelle Nord", "Breakers Ltd", "signed off by Quality on 2027-01-02"))
    assert len(PdfReader(folder / "report.pdf").pages[0].images) == 1


def test_the_csv_holds_every_shot_and_no_formula(passed, edited):
    folder, _ = edited(passed, lambda shot: shot | {"reason": '=HYPERLINK("x")', "trip_at_s": -0.5})
    with (folder / "shots.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["case"], row["trip_time_s"]) for row in rows] == [
        (shot["case"], str(shot["trip_time_s"] or "")) for shot in passed.shots
    ]
    assert (rows[0]["reason"], rows[0]["trip_at_s"]) == ('\'=HYPERLINK("x")', "-0.5")


def test_a_folder_that_is_no_run_or_is_damaged_is_named(hil, tmp_path, passed, copy_of):
    for command in ("report", "verify"):
        status, output = hil(command, tmp_path / "nowhere")
        assert (status, "nowhere is not a run folder" in output) == (2, True)
    shots = (folder := copy_of(passed)) / "shots.jsonl"
    shots.write_bytes(shots.read_bytes().replace(b'"repeat":2', b'"repeat":x', 1))
    status, output = hil("report", folder)
    assert (status, "line 2 of shots.jsonl is damaged" in output) == (2, True)
