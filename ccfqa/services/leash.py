"""Runs a command for only as long as whoever started it lives: `python leash.py COMMAND...`.

Standard input is a pipe from the starter, which the system closes even if that is killed outright.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 8


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def stop_with_the_starter() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)

    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    threading.Thread(target=stop_with_the_starter, daemon=True).start()
    child.wait()
    os.killpg(0, signal.SIGKILL)  # Whatever it left behind, and this process too.


if __name__ == "__main__":
    main()
