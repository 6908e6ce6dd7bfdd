import pytest

from hil.case import Limit
from hil.errors import InputError
from hil.standards.standard import CountTable, load_standard


@pytest.mark.parametrize(
    ("name", "volts", "rated_a", "limits_s"),
    [
        ("iec62606", 230, 63, {2.5: 1, 5: 0.5, 10: 0.25, 16: 0.15, 32: 0.12, 63: 0.12, 13: 0.2, 20: 0.1425}),
        ("iec62606", 240, 63, {1: 1, 100: 0.12}),
        ("iec62606", 120, 63, {5: 1, 10: 0.4, 16: 0.28, 32: 0.14, 63: 0.14}),
        ("gbt31143", 220, 63, {3: 1, 6: 0.5, 13: 0.25, 20: 0.15, 40: 0.12, 63: 0.12}),
        ("ul1699", 120, 15, {5: 1, 10: 0.4, 15: 0.28, 22.5: 0.16}),
        ("ul1699", 120, 20, {5: 1, 10: 0.4, 20: 0.2, 30: 0.11}),
        ("ul1699", 120, 30, {5: 1, 10: 0.4, 30: 0.14, 45: 0.1}),
    ],
)
def test_break_times(name, volts, rated_a, limits_s):
    table = load_standard(name).time_table(volts, rated_a)
    assert {current_a: table.limit(current_a).time_s for current_a in limits_s} == limits_s


@pytest.mark.parametrize(
    ("name", "counts"),
    [("iec62606", [12, 10, 10, 8, 8, 8, 8, 8]), ("gbt31143", [12, 10, 10, 8, 8, 8, 8, 8]), ("ul1699", [8] * 8)],
)
def test_half_cycles(name, counts):
    table = load_standard(name).parallel
    limits = [table.limit(current_a) for current_a in (75, 76, 100, 150, 200, 300, 500, 900)]
    assert [limit.half_cycles for limit in limits] == counts
    assert {limit.window_s for limit in limits} == {0.5}


@pytest.mark.parametrize(("current_a", "slope"), [(2.5, 0.2), (5, 0.2), (7, 0.05), (32, 0.03 / 16), (50, 0)])
def test_the_slope_at_a_corner_is_the_steeper_one(current_a, slope):
    assert load_standard("iec62606").time_table(230).limit(current_a).slope_s_per_a == pytest.approx(slope)


def test_the_arc_generator_gets_two_and_a_half_times_as_long():
    standard = load_standard("iec62606")
    assert (standard.factor("cable"), standard.factor("generator")) == (1, 2.5)
    assert load_standard("ul1699").factor("generator") == 1
    limit = standard.time_table().limit(7.5, 2.5)
    assert (limit.time_s, limit.slope_s_per_a) == pytest.approx((0.9375, 0.125))


@pytest.mark.parametrize(
    ("name", "volts", "rated_a", "message"),
    [
        ("iec62606", 400, 16, "230 V or 120 V devices"),
        ("ul1699", 230, 20, "120 V devices"),
        ("ul1699", 120, 63, "15 A, 20 A, 30 A, not 63 A"),
        ("iec60898", 230, 16, "unknown standard"),
    ],
)
def test_a_device_with_no_table_is_refused(name, volts, rated_a, message):
    with pytest.raises(InputError, match=message):
        load_standard(name).time_table(volts, rated_a)


HOUSE = """
base = "iec62606"
name = "house"
provenance = "our own rule"
[[series]]
name = "In-house"
provenance = "80 % of Table 1"
voltage_v = 230
currents_flow = "while_arcing"
currents_a = [2.5, 5]
limits_s = [0.8, 0.4]
"""


def test_above_the_highest_prospective_current_the_last_count_holds():
    table = CountTable(name="", provenance="", currents_a=[75, 100], half_cycles=[12, 6])
    assert table.limit(900) == Limit(half_cycles=6, window_s=0.5)


def test_a_laboratory_replaces_a_table_and_keeps_the_rest(tmp_path):
    (tmp_path / "house.toml").write_text(HOUSE)
    own = load_standard("house.toml", tmp_path)
    assert own.time_table(230).limit(5).time_s == 0.4
    assert own.test == load_standard("iec62606").test


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[2.5, 5]", "[5, 2.5]", "must rise"),
        ("[2.5, 5]\nlimits_s = [", "[2.5, 5, 5]\nlimits_s = [1, ", "must rise"),
        ("[0.8, 0.4]", "[0.8]", "one limit for each"),
        ("limits_s", "limits_ms", "unknown key `series.1..limits_ms`"),
        ('name = "house"', "", "its own `name`"),
        ('"iec62606"', '"house.toml"', "circle"),
    ],
)
def test_a_wrong_table_is_refused(tmp_path, old, new, message):
    (tmp_path / "house.toml").write_text(HOUSE.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_standard("house.toml", tmp_path)
