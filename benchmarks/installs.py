"""A stranger's first run: from a wheel and from a git URL, into a clean environment, on each Python."""

import subprocess
import tempfile
import time
from pathlib import Path

import uv

CHECKOUT = Path(__file__).parents[1]
PYTHONS = ("3.11", "3.13")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def main():
    """With the newest versions that the package allows, not the pinned ones.

    The git URL gives the last commit.
    """
    installer = uv.find_uv_bin()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(installer, "build", "--wheel", "--out-dir", folder, CHECKOUT, cwd=folder)
        sources = {"a wheel": next(folder.glob("*.whl")), "a git URL": f"git+{CHECKOUT.as_uri()}"}
        for python in PYTHONS:
            for number, (kind, source) in enumerate(sources.items()):
                started, place = time.perf_counter(), folder / f"{python}-{number}"
                run(installer, "venv", "--no-project", "--python", python, place, cwd=folder)
                run(installer, "pip", "install", "--python", place, source, cwd=folder)
                for command in (
                    ["demo", "demo"],
                    ["verify", "demo/data/releases/1.0.0"],
                    ["doctor", "-w", "demo"],
                ):
                    run(place / "bin/ccfqa", *command, cwd=place)
                print(
                    f"Python {python}, from {kind}: the demo's release verifies, "
                    f"after {time.perf_counter() - started:.0f} s"
                )
