"""One service's process."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import httpx

from ccfqa.errors import CcfqaError
from ccfqa.services import leash

START_SECONDS = 300
MAX_LOG_BYTES = 20_000_000
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclass
class Service:
    name: str
    command: Sequence[str | Path]
    env: Mapping[str, str]
    folder: Path
    """Its working directory and its log's. Not the user's folder, whose files could shadow our modules."""
    is_ready: Callable[[], bool]
    port: int | None = None
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def log(self) -> Path:
        return self.folder / "logs" / f"{self.name.lower().replace(' ', '-')}.log"

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        self.log.parent.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            self._process = leashed(self.command, self.env, self.folder, log)

    def trim_log(self) -> None:
        """A service logs for weeks. The file stays open, so it is copied and emptied."""
        if self.log.stat().st_size > MAX_LOG_BYTES:
            shutil.copyfile(self.log, self.log.with_suffix(".old"))
            os.truncate(self.log, 0)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if not self.is_alive or time.monotonic() > deadline:
                tail = "\n".join(self.log.read_text("utf-8", "replace").splitlines()[-8:])
                raise CcfqaError(f"{self.name} did not start. The end of {self.log}:\n{tail}")
            time.sleep(0.2)

    def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.wait()


def leashed(
    command: Sequence[str | Path],
    env: Mapping[str, str],
    folder: Path,
    output: IO[bytes] | int = subprocess.PIPE,
) -> subprocess.Popen[bytes]:
    """A process that ends when its standard input is closed, as it is when this one ends."""
    return subprocess.Popen(
        [sys.executable, "-I", leash.__file__, *command],
        env={**env, **NO_TELEMETRY},
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def require_port(name: str, port: int) -> None:
    if not is_free(port):
        setting = f"services.{name.lower().replace(' ', '_')}_port"
        raise CcfqaError(
            f"Port {port}, which {name} needs, is in use. Stop what is using it, "
            f"or set {setting} in ccfqa.toml."
        )


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def answers(url: str) -> bool:
    try:
        return httpx.get(url, timeout=5, trust_env=False, verify=False).is_success  # Plain HTTP on loopback.
    except httpx.HTTPError:
        return False


def without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.endswith(("_API_KEY", "_TOKEN"))}
