"""Serves a workspace's deployments: `python -m flows.serve WORKSPACE`."""

import asyncio
import sys
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.deployments.runner import DeploymentApplyError
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from ccfqa.workspace import Workspace
from flows.build import build_ccfqa
from flows.evaluate import evaluate_ccfqa
from flows.publish import publish_ccfqa
from flows.train import train_llm_sqa

FLOWS: list[Flow[..., Any]] = [build_ccfqa, publish_ccfqa, evaluate_ccfqa, train_llm_sqa]
WATCH_SECONDS = 5


async def serve(workspace: Workspace) -> None:
    runner = Runner(name="ccfqa", query_seconds=1, pause_on_shutdown=False)
    deployments = await _deploy(runner, workspace)
    # A build, which is the first, can also be run from Python and be alive.
    await _close_abandoned_runs(deployments[1:] if workspace.is_running("build") else deployments)
    with workspace.alone("serve", f"{workspace.root} is already being served."):
        watch = asyncio.create_task(_deploy_again_if_lost(runner, workspace, deployments[-1]))
        await runner.start()
        watch.cancel()


async def _deploy(runner: Runner, workspace: Workspace) -> list[UUID]:
    return [
        await runner.aadd_flow(
            flow,
            name=workspace.settings.services.deployment,
            parameters={"workspace": str(workspace.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in FLOWS
    ]


async def _deploy_again_if_lost(runner: Runner, workspace: Workspace, deployment: UUID) -> None:
    """Prefect's database is only a view, and may come back empty."""
    async with get_client() as client:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            with suppress(httpx.HTTPError, DeploymentApplyError):
                try:
                    await client.read_deployment(deployment)
                except ObjectNotFound:
                    *_, deployment = await _deploy(runner, workspace)


async def _close_abandoned_runs(deployments: list[UUID]) -> None:
    """A run that was killed along with its runner would show as running for ever."""
    unfinished = FlowRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING", "PENDING"]}}})
    ours = DeploymentFilter.model_validate({"id": {"any_": deployments}})
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=unfinished, deployment_filter=ours):
            await client.set_flow_run_state(run.id, Crashed(message="Its process is gone."), force=True)


if __name__ == "__main__":
    asyncio.run(serve(Workspace(sys.argv[1])))
