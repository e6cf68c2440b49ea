import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA
from rehearsal.run import rehearse

parser = argparse.ArgumentParser("python -m rehearsal", description="Rehearses a build on the real servers.")
parser.add_argument("--items", type=int, default=1800)
parser.add_argument("--faults", type=int, default=0, help="how many to inject; a backup is then restored too")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--folder", type=Path, help="a new folder to work in, which is kept")
options = parser.parse_args()
sys.stdout.reconfigure(line_buffering=True)

published = options.items >= 1800 and (DATA / "ccfqa").exists()
print(
    f"{options.items:,} items from "
    f"{'the published text, with generated replacements' if published else 'generated text'}."
)
print(
    "Prefect, Label Studio and the recorder are real. Recognition is scripted, "
    "and the LLM is a loopback double."
)
with tempfile.TemporaryDirectory() as scratch:
    folder = options.folder or Path(scratch)
    broken, injected = rehearse(
        folder.resolve(), options.items, faults=options.faults, seed=options.seed, published=published,
        restore=bool(options.faults),
    )  # fmt: skip
if injected:
    print(f"{injected.total()} faults: {dict(sorted(injected.items()))}")
print(*broken[:50] or ["Every promise held, and the release verifies."], sep="\n")
sys.exit(bool(broken))
