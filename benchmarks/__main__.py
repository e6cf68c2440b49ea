import importlib
import os
import sys

NAMES = [
    "text",
    "selection",
    "gate",
    "speed",
    "latency",
    "release",
    "scale",
    "scoring",
    "asking",
    "sqa",
    "gpu",
    "installs",
]

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"There is no benchmark {name}. Choose from {', '.join(NAMES)}.")
        print(f"\n== {name} ({os.cpu_count()} cores)", flush=True)
        try:
            importlib.import_module(f"benchmarks.{name}").main()
        except FileNotFoundError as error:
            print(f"Skipped: {error}")
