"""Serves a workspace's deployments: `python -m flows.serve WORKSPACE`."""

import asyncio
import sys
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from ccfqa.workspace import Workspace
from flows.build import build_ccfqa
from flows.evaluate import evaluate_ccfqa
from flows.publish import publish_ccfqa
from flows.train import train_llm_sqa

FLOWS: list[Flow[..., Any]] = [build_ccfqa, publish_ccfqa, evaluate_ccfqa, train_llm_sqa]


async def serve(workspace: Workspace) -> None:
    runner = Runner(name="ccfqa", query_seconds=1, pause_on_shutdown=False)
    deployment, *_ = [
        await runner.aadd_flow(
            flow,
            name=workspace.settings.services.deployment,
            parameters={"workspace": str(workspace.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in FLOWS
    ]
    if not workspace.is_running("build"):
        await _close_abandoned_runs(deployment)
    with workspace.alone("serve", f"{workspace.root} is already being served."):
        await runner.start()


async def _close_abandoned_runs(deployment: UUID) -> None:
    """A run that was killed along with its runner would show as running for ever."""
    unfinished = FlowRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING", "PENDING"]}}})
    ours = DeploymentFilter.model_validate({"id": {"any_": [deployment]}})
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=unfinished, deployment_filter=ours):
            await client.set_flow_run_state(run.id, Crashed(message="Its process is gone."), force=True)


if __name__ == "__main__":
    asyncio.run(serve(Workspace(sys.argv[1])))
