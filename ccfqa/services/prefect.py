"""Our own Prefect server, the process that serves the deployments, and starting a run of one."""

import os
import subprocess
import sys

from ccfqa.errors import CcfqaError
from ccfqa.files import write_atomically
from ccfqa.services.process import NO_TELEMETRY, Service, answers, without_secrets
from ccfqa.workspace import Workspace

OURS = b"# Written by `ccfqa up`, so that the `prefect` command finds its server from this folder.\n"


def _env(workspace: Workspace) -> dict[str, str]:
    env = {
        "PREFECT_API_URL": workspace.prefect_api,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_LOGGING_EXTRA_LOGGERS": "ccfqa",
    }
    if not workspace.teams_prefect:
        env["PREFECT_HOME"] = str(workspace.runtime / "prefect-home")
        env["PREFECT_API_KEY"] = ""
    return env | NO_TELEMETRY


def server(workspace: Workspace) -> Service:
    port = workspace.settings.services.prefect_port
    # None of the user's own Prefect settings: they may name another database.
    env = {name: value for name, value in without_secrets().items() if not name.startswith("PREFECT_")}
    env |= _env(workspace) | {
        # By default any web page may call the API, and the API can run code.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(workspace.runtime / "prefect-home/ui"),
    }
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    return Service(
        "Prefect", command, env, workspace.runtime, lambda: answers(f"{workspace.prefect_api}/health"), port
    )


def deployments(workspace: Workspace) -> Service:
    command = [sys.executable, "-m", "flows.serve", str(workspace.root)]
    return Service(
        "Flows",
        command,
        {**os.environ, **_env(workspace)},
        workspace.runtime,
        lambda: workspace.is_running("serve"),
    )


def point_the_cli_here(workspace: Workspace) -> None:
    path = workspace.root / "prefect.toml"
    if not path.exists() or path.read_bytes().startswith(OURS):
        settings = f'[api]\nurl = "{workspace.prefect_api}"\n\n[server]\nanalytics_enabled = false\n'
        write_atomically(path, OURS + settings.encode())


def deployment_name(workspace: Workspace) -> str:
    return f"build-ccfqa/{workspace.settings.services.deployment}"


def start_build(workspace: Workspace) -> None:
    command = [sys.executable, "-m", "prefect", "deployment", "run", deployment_name(workspace)]
    env = {**os.environ, **_env(workspace)}
    run = subprocess.run(command, env=env, cwd=workspace.runtime, capture_output=True, text=True)
    if run.returncode:
        *_, why = ["", *(run.stdout + run.stderr).strip().splitlines()]
        raise CcfqaError(f"Prefect at {workspace.prefect_api} did not start the build: {why}")
