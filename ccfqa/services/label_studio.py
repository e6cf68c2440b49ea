"""Our own Label Studio. Its pins conflict with ours, so it lives in an environment of its own."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import uv
from filelock import FileLock

from ccfqa.errors import CcfqaError
from ccfqa.files import file_sha256
from ccfqa.services.process import Service, answers, without_secrets
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)

ADMIN = "admin@ccfqa.invalid"
REQUIREMENTS = Path(__file__).with_name("label-studio.txt")


def install() -> Path:
    """The `label-studio` command, installed on first use and shared by every workspace."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ccfqa"
    folder = cache / f"label-studio-{file_sha256(REQUIREMENTS)[:8]}-{sys.implementation.cache_tag}"
    python, done = folder / "bin/python", folder / ".installed"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (done.exists() and python.exists()):
            log.info("Installing Label Studio into %s. This happens once.", folder)
            shutil.rmtree(folder, ignore_errors=True)
            _uv("venv", "--python", sys.executable, folder)
            _uv("pip", "install", "--python", python, "--compile-bytecode", "-r", REQUIREMENTS)
            done.touch()
    return folder / "bin/label-studio"


def _uv(*arguments: str | Path) -> None:
    run = subprocess.run(
        [uv.find_uv_bin(), "--no-config", "--quiet", *arguments], capture_output=True, text=True
    )
    if run.returncode:
        raise CcfqaError(
            f"Installing Label Studio failed. Set LABEL_STUDIO_URL to use another.\n{run.stderr[-1500:]}"
        )


def service(workspace: Workspace) -> Service:
    port, public = workspace.settings.services.label_studio_port, workspace.studio_public_url
    env = without_secrets() | {
        "LABEL_STUDIO_BASE_DATA_DIR": str(workspace.runtime / "label-studio"),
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
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    env.pop("PYTHONPATH", None)
    command: list[str | Path] = [
        install(),
        "start",
        "--no-browser",
        "--internal-host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    return Service(
        "Label Studio",
        command,
        env,
        workspace.runtime,
        lambda: answers(f"{workspace.studio_url}/health"),
        port,
    )
