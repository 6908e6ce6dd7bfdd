import pytest

from hil.standards.readings import table_current_a
from hil.standards.standard import load_standard

# The Arc_EffNet paper's three late readings under IEC 62606, and three of its timely ones.
TABLE = "current_a,trip_time_ms\n3,546\n13,199.5\n13,201\n20,143\n20,149\n63,100\n"


@pytest.fixture
def judge(hil, tmp_path):
    def run(text, *options, standard="iec62606", encoding="utf-8"):
        (path := tmp_path / "readings.csv").write_bytes(text.encode(encoding))
        return hil("judge", path, "--standard", standard, "--json", *options)

    return run


def verdicts(done):
    return [shot["verdict"] for shot in done.json["shots"]]


@pytest.mark.parametrize(
    ("options", "failures"),
    [
        (["iec62606"], [(13, 0.201, 0.2), (20, 0.143, 0.1425), (20, 0.149, 0.1425)]),
        (["iec62606", "--arc-source", "generator"], []),
        (["gbt31143"], []),
    ],
)
def test_the_published_readings(hil, shared_data, options, failures):
    done = hil("judge", shared_data / "readings/arc-effnet-table-11.csv", "--json", "--standard", *options)
    shots = done.json["shots"]
    failed = [(s["test_current_a"], s["trip_time_s"], s["limit_s"]) for s in shots if s["verdict"] != "pass"]
    assert (len(shots), failed, done.status) == (18, failures, bool(failures))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE, "utf-8-sig"),
        (TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), "utf-16"),
        ("Prüfung 7\n\n" + TABLE.upper().replace(",", "\t").replace("\n", "\n\t\n"), "cp1252"),
        ("Trip time (s),Current (A),Note\n.546,3,a\n.1995,13\n.201,13\n.143,20\n.149,20\n.1,63", "utf-8"),
    ],
)
def test_each_spelling_gives_the_same_verdicts(judge, text, encoding):
    assert verdicts(judge(text, encoding=encoding)) == ["pass", "pass", "fail", "fail", "fail", "pass"]


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ("10,250,", "pass"),
        ("10,250.001,", "fail"),
        ("70,121,", "fail"),
        ("10,No trip,", "fail"),
        ("10,0,", "fail"),
        ("10,-5,", "fail"),
        ("10,0.9,", "inconclusive"),
        ("10,2.9,", "inconclusive"),
        ("10,3,", "pass"),
        ("10,,3", "inconclusive"),
        ("0.5,100,", "not_applicable"),
        ("2,100,", "not_applicable"),
        ("2.49,100,", "not_applicable"),
        ("2.5,1001,", "fail"),
        ("75,50,", "inconclusive"),
        ("75,50,0", "inconclusive"),
        ("75,,12", "pass"),
        ("80,,11", "fail"),
        ("500,no trip,3", "fail"),
    ],
)
def test_nothing_passes_by_accident(judge, row, verdict):
    done = judge(f"current_a,trip_time_ms,half_cycles\n{row}\n")
    assert (verdicts(done), done.status) == ([verdict], verdict != "pass")


def test_the_record_holds_the_limit_and_the_count_that_were_judged(judge):
    shots = judge("current_a,trip_time_ms,half_cycles\n2,100,\n2.5,100,\n75,,7\n75,,no trip\n").json["shots"]
    keys = ("limit_s", "half_cycles", "uncertainty_s", "limit_uncertainty_s")
    recorded = [tuple(shot[key] for key in keys) for shot in shots]
    assert recorded == [(None, None, 0, 0), (1, None, 0, 0), (None, 7, 0, 0), (None, None, 0, 0)]


@pytest.mark.parametrize(("name", "table_a"), [("iec62606", 7), ("ul1699", 12)])
def test_a_current_measured_while_arcing_is_raised_for_a_table_of_currents_before_the_arc(name, table_a):
    standard = load_standard(name)
    assert table_current_a(standard, standard.series[0], 7) == pytest.approx(table_a)


def test_an_uncertainty_makes_a_guard_band(judge):
    done = judge("current_a,trip_time_ms,uncertainty_ms\n10,244,\n10,246,\n10,256,\n10,249,1\n", "--uncertainty-ms", 5)
    assert verdicts(done) == ["pass", "inconclusive", "fail", "pass"]


def test_the_rating_chooses_the_table_and_with_none_the_strictest_holds(judge):
    table = "current_a,trip_time_ms\n15,270\n30,120\n"
    assert verdicts(judge(table, "--rated-current", 15, standard="ul1699")) == ["pass", "pass"]
    unrated = judge(table, standard="ul1699")
    assert (verdicts(unrated), "strictest" in unrated.json["basis"]) == (["pass", "fail"], True)
    assert judge(table, "--voltage", 120).json["shots"][0]["limit_s"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("current_a,trip_time_ms\n", "no readings"),
        ("current_a,trip_time\n5,100\n", "`trip_time_ms`"),
        ("current_a,trip_time_ms,trip_time_s\n5,100,1\n", "two columns"),
        ("current_a,trip_time_ms,uncertainty\n5,100,1\n", "`uncertainty_ms`"),
        ("current_a,trip_time_ms\n5,\n", "line 2 lacks"),
        ("current_a,trip_time_ms\n5,nan\n", "line 2"),
        ("current_a,trip_time_ms\n5,>1000\n", "line 2"),
        ("current_a,trip_time_ms\n0,100\n", "cannot be 0"),
        ("current_a,trip_time_ms\n-5,100\n", "cannot be -5"),
        ("current_a,trip_time_ms\n2,5,1200\n", "more cells"),
        ("current_a;trip_time_ms\n5;5.200\n", "thousands"),
        ("current_a;trip_time_ms\n2,5;5.200\n", "line 2"),
        ('current_a,trip_time_ms\n5,"5,200"\n', "thousands"),
    ],
)
def test_a_bad_table_is_refused(judge, text, cause):
    done = judge(text)
    assert done.status == 2
    assert cause in done.err
