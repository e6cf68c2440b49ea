"""Freezing, verifying and the report, at 1,800 items and 14,400 clips."""

import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.common import timed
from benchmarks.workspace import finished
from tests.chromium import chromium


def copy_and_hash(source, target):
    started = time.perf_counter()
    for folder, _, names in os.walk(source):
        (into := target / Path(folder).relative_to(source)).mkdir()
        for name in names:
            content = Path(folder, name).read_bytes()
            hashlib.sha256(content).digest()
            (into / name).write_bytes(content)
    copied = time.perf_counter() - started
    os.sync()
    return copied, time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        finished(root, 1800)
        os.sync()
        release = root / "data/releases/1.0.0"
        runs = {
            command: timed(command, *more, cwd=root) for command, *more in [["freeze"], ["verify", release]]
        }
        bare, synced = copy_and_hash(release, root / "copy")
        shutil.rmtree(root / "copy")
        size = sum(path.stat().st_size for path in release.rglob("*"))
        print(f"copying and hashing its {size / 1e9:.1f} GB: {bare:.1f} s, and {synced:.1f} s until on disk")
        for command, (seconds, megabytes) in runs.items():
            print(f"{command}: {seconds:.1f} s, {seconds / bare:.2f} times that, in {megabytes:.0f} MB")
        print(f"diff: {timed('diff', release, release, cwd=root)[0]:.1f} s")
        seconds, _ = timed("report", cwd=root)
        print(f"report: {seconds:.1f} s for {(root / 'report.html').stat().st_size / 1e6:.1f} MB")
        with chromium(root) as browser:
            for _ in range(3):
                page = browser.read(root / "report.html")
                drawn = page.evaluate("() => Number(document.body.dataset.drawn)")
                print(f"Chromium has drawn every chart after {drawn / 1000:.2f} s")
                page.close()
