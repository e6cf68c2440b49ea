"""The recorder's HTTP interface."""

import re

import pytest
from fastapi.testclient import TestClient

from ccfqa import links
from ccfqa.languages import LANGUAGES
from ccfqa.ledger.facts import Consent, Take
from ccfqa.phrases import phrases
from ccfqa.recorder import recording
from ccfqa.recorder.app import create
from ccfqa.records import Fault
from ccfqa.stages import people, takes
from ccfqa.stages.wanted import render
from tests.builders import Bench, gate_hearing, row, utterance, wav


class Browser(TestClient):
    def __init__(self, bench, agree=True):
        super().__init__(create(bench.build), base_url=bench.build.workspace.recorder_url)
        self.name, self.invitation = people.invite(bench.build, "speaker", "eng")
        (version,) = re.findall(r'name="agree" value="(\w+)"', self.get(self.invitation).text)
        self.joined = self.post(self.invitation, data={"email": "sam@example.org", "agree": version * agree})
        self.headers["X-Speaker"] = self.name

    def upload(self, link, content=None):
        return self.post(f"{link}/takes", content=wav(utterance()) if content is None else content)


def link_for(bench, speaker):
    return re.search(
        r'src="(.*?)"', render(bench.build, bench.tasks(f"record:{speaker}")[0])["data"]["recorder"]
    )[1]


@pytest.fixture
def browser(bench):
    return Browser(bench.approve_all())


@pytest.fixture
def link(bench, browser):
    return link_for(bench, browser.name)


def test_consent_is_recorded_with_its_text_and_licence_and_no_address(bench, browser):
    (consent,) = bench.build.ledger.read(Consent)
    assert consent.license == "CC0-1.0" and "under the licence CC0-1.0" in consent.terms
    assert not any(b"sam@example" in path.read_bytes() for path in bench.root.glob("data/ledger*"))


def test_without_the_tick_there_is_no_consent_and_no_take(bench):
    browser = Browser(bench.approve_all(), agree=False)
    assert (
        browser.joined.status_code == 400 and browser.upload(link_for(bench, browser.name)).status_code == 403
    )


def test_the_speaker_hears_of_a_fault_at_once_and_of_whispers_verdict_next(bench, browser, link):
    assert browser.upload(link, wav(utterance(level=0))).json()["phrase"] == "silent"
    assert browser.upload(link).json() == {"phrase": "saved", "good": True, "pending": True}
    gate_hearing(bench, bench.cell().text.wording.question.replace("founded", "destroyed"))
    state = browser.get(f"{link}/state").json()
    assert state["phrase"] == "misread" and [text for text, marked in state["marks"] if marked] == ["founded"]


def test_the_sign_in_and_not_the_link_says_who_is_speaking(bench, browser, link):
    other = Browser(bench)
    assert other.upload(link).status_code == 200
    assert [take.speaker for take in bench.build.ledger.read(Take)] == [other.name]
    assert browser.upload(link).json()["phrase"] == "taken"


def test_a_link_alone_uploads_nothing(bench, browser, link):
    browser.headers["X-Speaker"] = "speaker-eng-9"
    assert browser.upload(link).status_code == 401
    browser.cookies.clear()
    assert browser.get(link).status_code == 401 and not bench.build.ledger.read(Take)


def test_a_reissued_invitation_signs_the_old_browser_out(bench, browser, link):
    fresh = people.reissue(bench.build, browser.name)
    assert (browser.get(browser.invitation).status_code, browser.upload(link).status_code) == (404, 401)
    browser.get(fresh)
    assert browser.upload(link).status_code == 200


def test_a_link_serves_only_its_own_purpose(bench, browser, link):
    bench.record(browser.name)
    play = links.link(bench.build.workspace, "play", bench.cell().take.id)
    assert browser.get(play).content.startswith(b"RIFF")
    assert browser.get(link.replace("/record/", "/play/")).status_code == 404
    assert browser.upload(play.replace("/play/", "/record/")).status_code == 409
    assert browser.get(play.replace("/play/W", "/play/X")).status_code == 404


def test_a_playlist_posing_as_a_take_opens_nothing(bench, browser, link, tmp_path, double):
    (tmp_path / "private.wav").write_bytes(wav(utterance()))
    for target in (tmp_path / "private.wav", f"{double.url}/take.wav"):
        for playlist in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile '{target}'\n",
        ):
            assert browser.upload(link, playlist.encode()).status_code == 422
    assert not double.fetched and not bench.build.ledger.read(Take)


def test_uploads_are_limited_in_size_length_and_rate(bench, monkeypatch):
    monkeypatch.setattr(recording, "UPLOADS_A_MINUTE", 3)
    browser = Browser(bench.approve_all())
    link = link_for(bench, browser.name)
    contents = [bytes(recording.MAX_UPLOAD_BYTES + 1), wav(utterance(seconds=61)), b"", None]
    assert [browser.upload(link, content).status_code for content in contents] == [413, 413, 422, 429]
    assert browser.post(f"{link}/report", data={"note": "x" * 30_000}).status_code == 413


def test_a_take_that_cannot_be_stored_is_not_acknowledged(bench, browser, link, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(takes, "write_atomically", full)
    assert browser.upload(link).status_code == 503 and not bench.build.ledger.read(Take)


def test_markup_in_a_sentence_stays_text(tmp_path):
    bench = Bench(tmp_path, [row(0)], benchmark={"valid": 0})
    bench.answer(bench.tasks("english")[0], question="Who wrote </script><b>{{ 7*7 }}?", hint="<i>slowly")
    browser = Browser(bench.approve_all())
    link = link_for(bench, browser.name)
    bench.record(browser.name, heard="<u>other</u>")
    page = browser.get(link).text
    assert "&lt;/script&gt;&lt;b&gt;{{ 7*7 }}" in page and not re.search("<[biu]>", page)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_everything_that_a_speaker_is_told_is_in_their_language(lang):
    assert phrases(lang).keys() == phrases("eng").keys() >= set(Fault)
    assert lang == "eng" or not phrases(lang).items() & phrases("eng").items()
