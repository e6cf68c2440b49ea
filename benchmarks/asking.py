"""128,000 requests to a loopback double, killed halfway, against a bare loop over the SDK."""

import asyncio
import base64
import json
import multiprocessing
import subprocess
import tempfile
import time
from pathlib import Path

import openai

from benchmarks.common import rows
from ccfqa.evaluation import responses
from ccfqa.languages import LANGUAGES
from tests.builders import CCFQA, utterance, wav
from tests.loopback import Loopback
from tests.openai_double import completion

CONCURRENCY = 8
BARE_ITEMS = 100


def serve(addresses, count):
    """In a process of its own, and keeping no request: the spoken ones alone are 10 GB."""

    class Counting(Loopback):
        def respond(self, *_):
            with count.get_lock():
                count.value += 1
            return completion("Paris")

    addresses.put(Counting().address)
    time.sleep(86400)


async def bare(url, items, clip):
    """The same mix of text and speech, with its audio already encoded and its replies dropped."""
    spoken = [
        {"type": "input_audio", "input_audio": {"data": base64.b64encode(clip).decode(), "format": "wav"}}
    ]
    due = (each for item in items for lang in LANGUAGES for each in [item[lang]["question"], spoken] * 8)

    async def work():
        for content in due:
            await client.chat.completions.create(model="m", messages=[{"role": "user", "content": content}])

    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
        await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


def main():
    items, clip = rows("ccfqa/test.jsonl"), wav(utterance(seconds=3))
    addresses, count = multiprocessing.Queue(), multiprocessing.Value("i")
    server = multiprocessing.Process(target=serve, args=(addresses, count), daemon=True)
    server.start()
    url = f"{addresses.get()}/v1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
        for path in (folder / item[lang]["audio"] for item in items for lang in LANGUAGES):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(clip)
        command = [CCFQA, "eval", ".", "--model", "m", "--url", url, "--out", "out.jsonl"]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as first:
            while count.value < 64_000 and first.poll() is None:
                time.sleep(0.05)
            first.kill()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        ours, sent = 128_000 / (time.perf_counter() - started), count.value
        answered = {each.key for each in responses.read(folder / "out.jsonl") if each.lang_a}
    started = time.perf_counter()
    asyncio.run(bare(url, items[:BARE_ITEMS], clip))
    theirs = BARE_ITEMS * 128 / (time.perf_counter() - started)
    server.kill()
    print(f"{len(answered):,} answered in {sent:,} requests, with {CONCURRENCY} in flight at the kill")
    print(
        f"{ours:.0f} requests a second, both starts included: "
        f"{ours / theirs:.0%} of a bare loop's {theirs:.0f}"
    )
