"""What the benchmarks share."""

import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("CCFQA_REFERENCE_DATA") or Path(__file__).parents[2] / "shared/data")


def reference(name):
    if not (DATA / name).exists():
        raise FileNotFoundError(f"the reference data has no {name}. Set CCFQA_REFERENCE_DATA to its folder.")
    return DATA / name


def rows(name):
    return [json.loads(line) for line in reference(name).open()]


def ccfqa_json(*arguments):
    run = subprocess.run(
        [sys.executable, "-m", "ccfqa", *arguments, "--json"], capture_output=True, text=True
    )
    assert run.returncode < 2, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def share(hits):
    """With its 95% Wilson interval."""
    hits = list(hits)
    n, k, z = len(hits), sum(hits), 1.96
    centre, spread = (k + z * z / 2) / (n + z * z), z * math.sqrt(k * (n - k) / n + z * z / 4) / (n + z * z)
    return f"{k / n:6.1%} ({centre - spread:.0%}-{centre + spread:.0%}, {k}/{n})"


def timed(*arguments, cwd=None):
    """The seconds and the peak megabytes of one ccfqa command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "ccfqa", *map(str, arguments)]
    # A child's peak memory starts at its parent's, so a small process goes between.
    between = "import os, subprocess, sys; p = subprocess.Popen(sys.argv[1:], stdout=-3); _, code, use = os.wait4(p.pid, 0); print(use.ru_maxrss); sys.exit(bool(code))"  # noqa: E501
    run = subprocess.run(
        [sys.executable, "-S", "-c", between, *command], cwd=cwd, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return time.perf_counter() - started, int(run.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
