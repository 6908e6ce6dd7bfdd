"""The run's page and the trend page, driven in Chromium."""

import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or pytest.fail("Chromium is not installed")
    # The sandbox cannot start as root, as in CI. The last two keep the browser itself off the network.
    quiet = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
    for argument in ("--headless", "--window-size=1400,900", "--disable-dev-shm-usage", "--no-sandbox", *quiet):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = shutil.which("chromedriver") or pytest.fail("chromedriver is not installed")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome
        assert chrome.get_log("browser") == []


def rows(browser, body):
    script = "return [...document.getElementById(arguments[0]).rows].map(r => [...r.cells].map(c => c.textContent))"
    return browser.execute_script(script, body)


def text(browser, name):
    return browser.find_element(By.ID, name).text


def span(browser):
    return [float(edge) for edge in text(browser, "span").split(" to ")]


def test_the_page_stands_alone_and_filters_its_shots(browser, failed, tmp_path):
    page = shutil.copy(failed.folder / "report.html", tmp_path)
    assert not re.search(r"https?://|src=|href=", (tmp_path / "report.html").read_text(encoding="utf-8"))
    browser.get(f"file://{page}")
    assert browser.find_element(By.TAG_NAME, "h1").text.startswith("Müller & Łukasz <b>电弧 </script>")
    assert [(row[0], row[3], row[6]) for row in rows(browser, "shots")] == [
        (s["case"], f"{s['trip_time_s'] * 1000:.1f}" if s["trip_time_s"] else "", s["verdict"]) for s in failed.shots
    ]
    assert text(browser, "chosen") == "9.9.2.2/series_arc/5A, shot 1"

    browser.find_element(By.CSS_SELECTOR, "[data-sort=trip_time_s]").click()
    assert float(rows(browser, "shots")[0][3]) == pytest.approx(
        max(s["trip_time_s"] or 0 for s in failed.shots) * 1000, abs=0.06
    )
    Select(browser.find_element(By.ID, "by-verdict")).select_by_value("pass")
    assert text(browser, "count") == "12 of 15 shots"
    browser.find_element(By.ID, "search").send_keys("HAND_tool")
    assert {row[0] for row in rows(browser, "shots")} == {"9.9.4.2/masked_arc/hand_tool/D-supply"}


def test_any_waveform_can_be_zoomed(browser, failed):
    browser.get((failed.folder / "report.html").as_uri())
    browser.find_element(By.CSS_SELECTOR, "#shots tr").click()
    browser.switch_to.active_element.send_keys(Keys.DOWN)
    shot, wave = failed.shots[1], browser.find_element(By.ID, "wave")
    assert text(browser, "chosen") == f"{shot['case']}, shot 2"
    whole, picture = span(browser), wave.screenshot_as_png
    assert whole[0] == 0 and shot["trip_at_s"] < whole[1] < shot["trip_at_s"] + 0.1
    # 230 V across the 72 Ω that draw 2.5 A while arcing.
    assert browser.execute_script("return Math.max(...points.map(p => p[1]))") == pytest.approx(4.5, rel=0.06)

    ActionChains(browser).move_to_element(wave).click_and_hold().move_by_offset(40, 0).release().perform()
    assert 0.4 * whole[1] < span(browser)[0] < span(browser)[1] < 0.6 * whole[1]
    assert wave.screenshot_as_png != picture
    browser.find_element(By.ID, "whole").click()
    assert span(browser) == whole


def test_the_history_marks_firmware_changes_and_names_flaky_cases(browser, passed, failed, write_run, hil):
    def night(day, shots, **keys):
        return write_run(f"day{day}", shots, started_at=f"2027-03-0{day}T02:00:00+00:00", **keys)

    def failing(place):
        return [shot | {"verdict": "fail"} if n == place else shot for n, shot in enumerate(passed.shots)]

    folder = night(1, passed.shots).parent
    night(2, failing(0))
    night(3, failing(14), seed=9)
    night(4, failed.shots, device=passed.run["device"] | {"identity": {"firmware": "2"}})
    (night(5, []) / "run.json").write_text("{")
    status, output = hil("history", folder)
    assert status == 0
    assert re.findall(r"(day\d) +(\w+).*firmware \w+(.*)", output) == [
        ("day1", "pass", ""),
        ("day2", "fail", ""),
        ("day3", "fail", ""),
        ("day4", "fail", " (changed)"),
    ]
    assert re.findall("flaky: (.*)", output) == [
        "9.9.2.2/series_arc/2.5A passes and fails on the same seed",
        "9.9.5/neighbouring_arc/5A fails on some seeds",
    ]
    assert "left out" in output and "day5" in output

    browser.get((folder / "history.html").as_uri())
    assert text(browser, "about") == "Runs: 4. Changes of firmware: 1. Flaky cases: 2."
    late_s = max(shot["trip_time_s"] for shot in failed.shots if shot["verdict"] == "fail")
    margin = f"{(1 - late_s / 0.5) * 100:.0f}"
    assert rows(browser, "cases")[0] == ["9.9.2.2/series_arc/5A", margin, margin, "1", ""]
