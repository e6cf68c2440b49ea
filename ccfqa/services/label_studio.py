"""Our own Label Studio. Its pins conflict with ours, so it lives in an environment of its own."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import uv
from filelock import FileLock

from ccfqa.errors import CcfqaError
from ccfqa.files import file_sha256, write_atomically
from ccfqa.services.process import Service, answers, without_secrets
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)

ADMIN = "admin@ccfqa.invalid"
REQUIREMENTS = Path(__file__).with_name("label-studio.txt")
DATABASE = "label_studio.sqlite3"
COMPLETE = ".complete"
SETTINGS = b"""\
# Label Studio's own module reads these while it is being imported.
from core.settings.base import *
SENTRY_DSN = ""
from label_studio.core.settings.label_studio import *

# The log of requests would hold the sign-up link.
LOGGING["loggers"]["django.server"] = {"handlers": [], "propagate": False, "level": "CRITICAL"}
# Or two people who submit at the same moment may be told that the database is locked.
DATABASES["default"]["OPTIONS"] = {
    "timeout": 30, "transaction_mode": "IMMEDIATE", "init_command": "PRAGMA journal_mode=WAL"
}
"""
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


def _environment() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ccfqa"
    return cache / f"label-studio-{file_sha256(REQUIREMENTS)[:8]}-{sys.implementation.cache_tag}"


def is_installed() -> bool:
    return all((_environment() / name).exists() for name in (COMPLETE, "bin/python"))


def install() -> Path:
    """The environment, installed on first use and shared by every workspace."""
    folder = _environment()
    cache, python = folder.parent, folder / "bin/python"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_installed():
            log.info("Installing Label Studio into %s. This takes a minute or two, once.", folder)
            shutil.rmtree(folder, ignore_errors=True)
            installer = [uv.find_uv_bin(), "--quiet"]
            _run([*installer, "venv", "--no-project", "--python", sys.executable, folder], cache)
            _run([*installer, "pip", "install", "--python", python, "-r", REQUIREMENTS], cache)
            # Any command migrates an empty database. Starting from a copy saves each workspace half a minute.
            _run([folder / "bin/label-studio", "version", "--data-dir", folder / "empty"], cache)
            (folder / COMPLETE).touch()
    return folder


def _run(command: Sequence[str | Path], folder: Path) -> None:
    run = subprocess.run(command, cwd=folder, env=_env(), capture_output=True, text=True)
    if run.returncode:
        raise CcfqaError(
            f"Installing Label Studio failed. Set LABEL_STUDIO_URL to use another.\n{run.stderr[-1500:]}"
        )


def _env() -> dict[str, str]:
    """Without the user's own Label Studio settings, which may name another database."""
    theirs = ("LABEL_STUDIO_", "DJANGO_", "POSTGRE_", "DATABASE_", "PYTHONPATH", "DEBUG")
    return {name: value for name, value in without_secrets().items() if not name.startswith(theirs)} | QUIET


def service(workspace: Workspace) -> Service:
    port, public = workspace.settings.services.label_studio_port, workspace.studio_public_url
    installed, data = install(), workspace.runtime / "label-studio"
    if not (data / DATABASE).exists():
        write_atomically(data / DATABASE, (installed / "empty" / DATABASE).read_bytes())
    write_atomically(data / "settings/ccfqa_settings.py", SETTINGS)
    env = _env() | {
        "PYTHONPATH": str(data / "settings"),
        "DJANGO_SETTINGS_MODULE": "ccfqa_settings",
        "LABEL_STUDIO_BASE_DATA_DIR": str(data),
        "LABEL_STUDIO_USERNAME": ADMIN,
        "LABEL_STUDIO_PASSWORD": workspace.keys.studio_password,
        "LABEL_STUDIO_USER_TOKEN": workspace.keys.studio_token,
        "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
        "LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "LABEL_STUDIO_HOST": public,
        "CSRF_TRUSTED_ORIGINS": public,
        "CORS_ALLOWED_ORIGINS": public,
        # A task left open in a closed tab goes back to the others after this long, not after a day.
        "TASK_LOCK_TTL": "900",
    }
    program = str(installed / "bin/label-studio")
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    health = f"{workspace.studio_url}/health"
    return Service("Label Studio", command, env, workspace.runtime, lambda: answers(health), port)
