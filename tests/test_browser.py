"""People's whole path, in real Chromium, against the real servers and Whisper."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from ccfqa.demo import voice
from ccfqa.ledger.facts import Decision, Take
from ccfqa.release.verify import problems
from ccfqa.services.process import free_ports
from ccfqa.stages import people
from tests.builders import Bench, cli, program, released, row, until, wav
from tests.chromium import chromium, photograph, read_into
from tests.servers import ports, started, up

pytestmark = [pytest.mark.browser, pytest.mark.servers]

QUESTION = "What is the capital of Australia?"
MARKUP = "<img src=x onerror=alert(1)> $key {{ 7*7 }}"
TRANSLATIONS = {
    "jpn": ("オーストラリアの首都はどこですか？", "キャンベラ", QUESTION, "Canberra"),
    "kor": (
        "호주에서 가장 큰 도시는 어디인가요?",
        "캔버라",
        "Which is the biggest city of Australia?",
        "Canberra",
    ),
    "fra": (
        "Quelle est la capitale de l’Australie ?",
        "Canberra",
        "Which is the capital of Australia?",
        "Canberra",
    ),
}


def translator(name, data):
    if name == "translate":
        asked = data.get("sent_back") or TRANSLATIONS
        replies = {
            lang: {"question": TRANSLATIONS[lang][0], "answer": TRANSLATIONS[lang][1], "aliases": []}
            for lang in asked
        }
        return replies | (
            {"kor": replies["kor"] | {"question": "호주의 수도는 어디인가요?"}} if "sent_back" in data else {}
        )
    if name == "back-translate":
        known = {each[0]: each[2:] for each in TRANSLATIONS.values()}
        return dict(
            zip(("question", "answer"), known.get(data["question"], (QUESTION, "Canberra")), strict=True)
        )
    if name == "compare" and "가장 큰" in str(data):
        return {
            "kor": {
                "difference": "It asks for the largest city.",
                "same_question": False,
                "same_answer": True,
            }
        }
    return None


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as launched:
        yield launched


def invite(bench, *arguments):
    return cli("speakers", "invite", *arguments, "--workspace", bench.root).stdout.split()[1]


def join(page, invitation, email, first_time=True, queue=0):
    page.goto(invitation)
    if page.get_by_role("checkbox").count():
        photograph(page, "consent")
        page.get_by_role("checkbox").check()
    if page.get_by_role("textbox").count():
        page.get_by_role("textbox").fill(email)
        page.get_by_role("button").click()
    page.locator("a.main").nth(queue).click()
    if first_time:
        page.fill("#email", email)
        page.fill("#password", "a long password")
        page.keyboard.press("Enter")
    page.wait_for_url("**/data?*")


def posted(bench, queue, count):
    until(lambda: len(bench.build.ledger.sql("SELECT 1 FROM tasks WHERE queue = ?", queue)) >= count)
    until(lambda: bench.build.studio.projects()[queue].tasks >= count)


def submit(page, key=True):
    with page.expect_response(lambda reply: "/annotations" in reply.url and reply.request.method == "POST"):
        page.keyboard.press("Control+Enter") if key else page.get_by_role(
            "button", name="Submit", exact=False
        ).first.click()


def edit(page, box, text):
    page.get_by_test_id("htx-textbox-view").nth(box).click()
    page.get_by_test_id("htx-textbox-input").fill(text)


def test_from_invitations_to_a_frozen_release(tmp_path, double, browser):
    double.intercept = translator
    (tmp_path / "data/sources").mkdir(parents=True)
    (tmp_path / "data/sources/quiz.csv").write_text(
        "question,answer,category\nWhat is the capitol of Australia?,Canberra,Geography\n"
    )
    bench = Bench(
        tmp_path,
        benchmark={"languages": ["eng", "fra", "jpn", "kor"], "valid": 0, "license": "CC-BY-4.0"},
        speech={"model": "small", "spot_checks": 1},
        llm={"base_url": double.url},
        services=ports(),
    )
    with up(tmp_path), started(tmp_path / "build.log", "build", cwd=tmp_path) as build:
        reviewer, english = browser.page(), invite(bench, "eng", "--role", "reviewer")
        alerts = []
        reviewer.on("dialog", alerts.append)
        posted(bench, "english", 1)
        join(reviewer, english, "ann@example.org")
        expect(reviewer.get_by_text("capitol")).to_be_visible()
        photograph(reviewer, "english")
        edit(reviewer, 0, QUESTION)
        reviewer.locator("[name=hint]").fill("o-STRAY-lee-uh")
        submit(reviewer, key=False)

        posted(bench, "back", 1)
        join(reviewer, english, "ann@example.org", first_time=False, queue=1)
        expect(reviewer.locator("mark", has_text="biggest city")).to_be_visible()
        reviewer.get_by_role("checkbox", name="Korean").first.check()
        reviewer.get_by_role("checkbox", name="French").last.check()
        photograph(reviewer, "back")
        reviewer.locator("[name=note]").fill(MARKUP)
        submit(reviewer, key=False)
        posted(bench, "back", 2)
        reviewer.reload()
        expect(reviewer.get_by_role("cell", name="Korean")).to_be_visible()
        submit(reviewer)

        for lang in ("jpn", "fra"):
            join(reviewer, invite(bench, lang, "--role", "reviewer"), "ann@example.org", first_time=False)
            expect(reviewer.get_by_text(TRANSLATIONS[lang][0])).to_be_visible()
            if lang == "jpn":
                photograph(reviewer, "recheck")
            else:
                expect(reviewer.get_by_text(MARKUP)).to_be_visible()
            submit(reviewer)  # One action accepts a cell.

        speaker = browser.page()
        invitation = invite(bench, "eng", "--gender", "female")
        posted(bench, "record:speaker-eng-1", 1)
        browser.will_say(voice.read_aloud(voice.ANOTHER_SENTENCE, "eng"))
        join(speaker, invitation, "sam@example.org")
        recorder = speaker.frame_locator("iframe[title=Recorder]")
        expect(recorder.locator("#hint")).to_contain_text("o-STRAY-lee-uh")
        read_into(speaker, recorder)
        expect(recorder.locator("#status")).to_contain_text("Saved")
        submit(speaker)  # Three actions record and submit one.

        posted(bench, "record:speaker-eng-1", 2)
        browser.will_say(voice.read_aloud(QUESTION, "eng"))
        speaker.reload()
        expect(recorder.locator("#status")).to_contain_text("close the window")
        photograph(speaker, "record")
        read_into(speaker, recorder)
        expect(recorder.locator("#status")).to_contain_text("A person will listen")
        submit(speaker)

        posted(bench, "listen:eng", 1)
        join(reviewer, invite(bench, "eng", "--role", "listener"), "ann@example.org", first_time=False)
        until(lambda: reviewer.locator("audio").evaluate("player => player.duration > 1"))
        photograph(reviewer, "listen")
        submit(reviewer)
        assert build.wait(60) == 0

    (item,) = released(tmp_path / "data/releases/1.0.0").values()
    assert not problems(tmp_path / "data/releases/1.0.0") and not alerts
    assert (item["eng"]["question"], item["kor"]["question"]) == (QUESTION, "호주의 수도는 어디인가요?")
    assert len(bench.build.ledger.read(Take)) == 2
    assert {decision.person for decision in bench.build.ledger.read(Decision)} == {
        "reviewer-eng-1", "reviewer-fra-1", "reviewer-jpn-1", "speaker-eng-1", "listener-eng-1",
    }  # fmt: skip


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """Approved Spanish sentences, behind the reverse proxy that the docs give."""
    root, services = tmp_path_factory.mktemp("remote"), ports()
    site = f"https://127.0.0.1:{free_ports(1)[0]}"
    services |= {"label_studio_public_url": site, "recorder_public_url": f"{site}/recorder"}
    rows = [
        row(n) | {"spa": {"question": f"¿Quién ganó el Mundial de {1950 + 4 * n}?", "answer": "X"}}
        for n in range(13)
    ]
    chosen = {"languages": ["eng", "spa"], "spoken": ["spa"], "test": 12}
    bench = Bench(root, rows, benchmark=chosen, speech={"model": "tiny"}, services=services).approve_all()
    caddyfile = (Path(__file__).parents[1] / "docs/Caddyfile").read_text()
    local = "{\nadmin off\nskip_install_trust\nlocal_certs\nauto_https disable_redirects\n}\n"
    (root / "Caddyfile").write_text(local + caddyfile.replace("{$SITE} {", "{$SITE} {\nbind 127.0.0.1"))
    env = {
        "SITE": site,
        "RECORDER_PORT": services["recorder_port"],
        "LABEL_STUDIO_PORT": services["label_studio_port"],
    }
    env |= dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], root)
    with subprocess.Popen(
        [program("caddy"), "run"], cwd=root, env=os.environ | {k: str(v) for k, v in env.items()}
    ) as proxy:
        try:
            with up(root), started(root / "build.log", "build", cwd=root):
                yield bench
        finally:
            proxy.terminate()


def speaker_at_work(remote, browser, **options):
    name, invitation = people.invite(remote.build, "speaker", "spa")
    posted(remote, f"record:{name}", 2)
    page = browser.page(**options)
    page.add_init_script(
        """const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = (wishes) => (window.opened = open(wishes));"""
    )
    join(page, invitation, f"{name}@example.org")
    return name, page, page.frame_locator("iframe[title=Recorder]")


def takes_of(bench, name):
    return bench.build.ledger.read(Take, "speaker = ?", name)


def test_a_dropped_connection_and_a_reload_lose_no_take(remote, browser):
    browser.will_say(voice.read_aloud("cuál es la capital de Australia", "spa"))
    name, page, recorder = speaker_at_work(remote, browser)
    page.route("**/takes", lambda route: route.abort())
    read_into(page, recorder)
    expect(recorder.locator("#status")).to_contain_text("Sin conexión")
    page.reload()
    expect(recorder.locator("#status")).to_contain_text("Sin conexión")
    assert not takes_of(remote, name)
    until(lambda: recorder.locator("html").evaluate("() => 'opened' in window"))
    processing = recorder.locator("html").evaluate(
        "async () => (await window.opened).getAudioTracks()[0].getSettings()"
    )
    assert not any(processing[name] for name in ("echoCancellation", "noiseSuppression", "autoGainControl"))
    page.unroute("**/takes")
    expect(recorder.locator("#status")).to_contain_text("Hemos oído")
    assert len(takes_of(remote, name)) == 1


def test_on_a_phone_silence_is_told_at_once_and_wrong_text_can_be_reported(remote, browser):
    browser.will_say(wav(np.zeros(16000)))
    phone = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
    name, page, recorder = speaker_at_work(remote, browser, **phone)
    recorder.locator("#record").tap()
    expect(recorder.locator("#status")).to_contain_text("Grabando")
    page.wait_for_timeout(600)
    recorder.locator("#record").tap()
    expect(recorder.locator("#status")).to_contain_text("No se oyó nada")
    photograph(page, "phone")
    for control in (recorder.locator("#record"), page.get_by_role("button", name="Submit").first):
        expect(control).to_be_in_viewport(ratio=0.99)
    expect(recorder.locator("html")).to_have_attribute("lang", "es")
    recorder.locator("summary").tap()
    recorder.get_by_role("textbox").press_sequentially("falta una r")
    recorder.get_by_role("button", name="Enviar").tap()
    expect(recorder.locator("#status")).to_contain_text("Gracias")
    (report,) = remote.build.ledger.read(Decision, "choice = 'report'")
    assert report.person == name and report.note.endswith("falta una r") and len(takes_of(remote, name)) == 1


def test_a_denied_microphone_and_an_empty_submit_say_what_to_do_and_a_link_opens_the_recorder(
    remote, browser
):
    name, page, recorder = speaker_at_work(remote, browser, microphone=False)
    recorder.locator("#record").click()
    expect(recorder.locator("#status")).to_contain_text("Permítalo en la barra de direcciones")
    with page.context.expect_page() as opened:
        page.get_by_text("Ábrala en otra pestaña").click()
    expect(opened.value.locator("#sentence")).to_have_text(recorder.locator("#sentence").inner_text())
    submit(page, key=False)
    until(lambda: remote.build.ledger.read(Decision, "person = ?", name))
    opened.value.reload()
    expect(opened.value.locator("#status")).to_contain_text("no se grabó nada")
