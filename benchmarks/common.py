"""What the benchmarks share."""

import json
import math
import os
import subprocess
import sys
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
