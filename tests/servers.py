"""Running the real command and the real servers."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil

from ccfqa.demo.setup import PORTS
from ccfqa.services.process import free_ports
from tests.builders import CCFQA, cli, until

ROLES = {
    "leash.py": None, "spawn_main": "flow", "flows.serve": "deployments", "ccfqa.recorder": "recorder",
    "label-studio start": "Label Studio", "prefect server start": "Prefect",
}  # fmt: skip


def ports():
    return dict(zip(PORTS, free_ports(3), strict=True)) | {"poll_seconds": 0.3}


def status(root):
    return json.loads(cli("status", "--json", "--workspace", root).stdout)


@contextmanager
def started(log, *arguments, cwd=None, env=None):
    """A command in the background, with Ctrl-C at the end."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [CCFQA, *map(str, arguments)],
            stdout=output,
            stderr=output,
            cwd=cwd,
            env=os.environ | (env or {}),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
        if "PYTEST_CURRENT_TEST" in os.environ:
            print(log.read_text())


@contextmanager
def up(root, **options):
    log = root / "up.log"
    with started(log, "up", cwd=root, **options) as process:
        until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, 400)
        assert process.poll() is None, log.read_text()
        yield process
        children = descendants(process)
    assert process.returncode == 0 and all_gone(children), "Ctrl-C has to stop everything"


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def role(process):
    """Which of a workspace's processes it is, if any."""
    with suppress(psutil.NoSuchProcess):
        command = " ".join(process.cmdline())
        for word, name in ROLES.items():
            if word in command:
                return name
    return None


def all_gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, processes))
