"""Publishing a release."""

from prefect import flow

from ccfqa.workspace import Workspace
from tasks.release import publish_release


@flow(name="publish-ccfqa")
def publish_ccfqa(
    workspace: str,
    version: str = "",
    repo: str = "",
    archive: str = "",
    public: bool = False,
    synthetic: bool = False,
    dry_run: bool = False,
) -> str:
    """Uploads a release, the newest unless named, to the hub, or packs it. Returns where it is."""
    place = Workspace(workspace)
    file = place.root / archive if archive else None
    return publish_release(place, version, repo, file, public=public, synthetic=synthetic, dry_run=dry_run)
