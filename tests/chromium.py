"""Real Chromium, used as a person would, with a fake microphone."""

import os
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect, sync_playwright

from ccfqa.speech import audio
from tests.builders import program, wav

expect.set_options(timeout=60_000)


class Chromium:
    def __init__(self, browser, microphone):
        self._browser = browser
        self._microphone = microphone

    def will_say(self, content):
        """What the microphone plays, once, the next time that a page opens it."""
        samples = np.pad(audio.decode(content).samples, (3 * audio.RATE, 20 * audio.RATE))
        self._microphone.write_bytes(wav(samples))

    def page(self, microphone=True, **options):
        """A new person's browser. It reaches nothing but loopback."""
        options = {"viewport": {"width": 1280, "height": 800}, "ignore_https_errors": True} | options
        context = self._browser.new_context(permissions=["microphone"] if microphone else [], **options)
        context.route(
            lambda url: urlsplit(url).hostname != "127.0.0.1" or "heidi-tips" in url,
            lambda route: route.abort(),
        )
        context.set_default_timeout(60_000)
        return context.new_page()

    def read(self, path):
        """A page of ours, once its charts are drawn. It may raise no error and ask the network for nothing."""
        page, faults = self._browser.new_page(viewport={"width": 1280, "height": 800}, offline=True), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(path.as_uri())
        assert not faults
        page.locator("body[data-drawn]").wait_for()
        assert not faults
        return page


@contextmanager
def chromium(folder):
    microphone = folder / "microphone.wav"
    microphone.write_bytes(wav(np.zeros(audio.RATE)))
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        yield Chromium(browser, microphone)
        browser.close()


def photograph(page, name, **options):
    """`make screenshots` sets the variable, to renew the guide's pictures."""
    if folder := os.environ.get("CCFQA_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=Path(folder) / f"{name}.png", **options)


def read_into(page, recorder):
    """Two keys: record, and stop once the level meter has risen and fallen."""
    expect(recorder.locator("#record")).to_be_visible()
    page.wait_for_timeout(300)
    page.keyboard.press("Space")
    expect(recorder.locator("#status")).to_have_attribute("data-phrase", "recording")
    recorder.locator("#level").evaluate(
        """level => new Promise(done => {
            let loudAt;
            setInterval(() => level.value > -45 ? loudAt = Date.now() : Date.now() - loudAt > 900 && done(), 30);
        })"""
    )
    page.keyboard.press("Space")
