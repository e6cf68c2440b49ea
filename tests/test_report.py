"""The report, in real Chromium."""

import shutil
import time

import pytest
from playwright.sync_api import expect

from ccfqa.languages import LANGUAGES
from ccfqa.report import overview
from ccfqa.stages import amend, people
from ccfqa.stages.pace import estimated_finish
from ccfqa.stages.report import report
from tests.builders import Bench, cli, gate_hearing, row, utterance, wav
from tests.chromium import chromium

MARKUP = "Who wrote </script><img src=x onerror=alert(1)> here?"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


def plays(page):
    page.get_by_label("Play").first.click()
    return page.wait_for_function("() => player.currentTime > 0")


@pytest.mark.browser
def test_the_report_shows_who_is_waited_for_and_a_bad_microphone_and_finds_an_item(tmp_path, browser):
    others = set(LANGUAGES) - {"eng"}
    rows = [row(n, others) for n in range(14)]
    bench = Bench(tmp_path, rows, benchmark={"languages": list(LANGUAGES), "test": 13}).approve_all()
    amend.correct(bench.build, 14, "eng", MARKUP, None, None)
    bench.approve_all()
    good, bad = bench.join(), bench.join()
    for item, cell in list(bench.settle().board.at("record"))[:12]:
        bench.upload(cell.speaker, item.id, wav(utterance(0.2 if cell.speaker == good else 0.02)))
        gate_hearing(bench, cell.text.wording.question if cell.speaker == good else "Nothing of the kind")

    page = browser.read(report(bench.build))
    expect(page.locator(".tiles")).to_contain_text("items complete6 of 14")
    expect(page.locator(".warning", has_text="speaker-")).to_have_text(
        [f"{bad}: only 0% of takes pass, mostly “other-sentence”; 20 dB quieter than the others."]
    )
    expect(page.get_by_role("row", name=f"{bad} record eng 7")).to_be_visible()
    page.get_by_label("Search").fill("WROTE")
    expect(page.locator("#count")).to_have_text("1–1 of 1 items")
    expect(page.locator("#items td[lang=en]").first).to_have_text(MARKUP)
    assert page.locator("#items td[lang]").evaluate_all("cells => new Set(cells.map(c => c.lang)).size") == 8
    page.locator("#chart-passed .point").first.click(force=True)
    expect(page.locator("#count")).to_have_text("1–6 of 6 items")
    assert plays(page)


@pytest.mark.browser
@pytest.mark.parametrize("embedded", [True, False])
def test_a_release_opens_with_no_workspace_and_plays(bench, browser, tmp_path_factory, monkeypatch, embedded):
    monkeypatch.setattr(overview, "MOST_EMBEDDED_SECONDS", 100 * embedded)
    away = tmp_path_factory.mktemp("away")
    release = shutil.copytree(bench.finish(), away / "a #release")
    out = overview.of_release(release, away / "pages/report.html")
    if embedded:
        shutil.rmtree(release)
    page = browser.read(out)
    expect(page.get_by_text("Release 1.0.0, frozen")).to_be_visible()
    assert plays(page)


@pytest.mark.browser
def test_a_build_that_has_not_begun_has_a_report(tmp_path, browser):
    cli("init", tmp_path)
    page = browser.read(tmp_path / cli("report", cwd=tmp_path).stdout.strip())
    expect(page.locator(".tiles")).to_contain_text("0 of 1,800")


def test_a_report_never_goes_into_a_release_and_goes_with_a_withdrawn_voice(bench):
    release = bench.finish()
    assert "inside a release" in cli("report", ".", cwd=release).stderr
    page = report(bench.build)
    cli("report", "1.0.0", cwd=bench.root)
    assert len(list(bench.root.glob("*.html"))) == 2
    people.withdraw(bench.build, "speaker-eng-1")
    assert not list(bench.root.glob("*.html"))
    assert "data:audio" not in overview.of_release(release, page).read_text()


def test_the_finish_is_estimated_from_the_slowest_work(tmp_path):
    bench = Bench(tmp_path, map(row, range(12)), benchmark={"test": 11}).approve_all()
    speaker, day = bench.join(), 86400
    assert estimated_finish(bench.build, bench.settle().board, time.time()) is None
    for item in range(1, 5):
        bench.record(speaker, item)
    now = time.time() + 2 * day
    assert estimated_finish(bench.build, bench.board, now) == pytest.approx(now + 4 * day, abs=300)
    assert estimated_finish(bench.build, bench.board, now + 30 * day) is None
