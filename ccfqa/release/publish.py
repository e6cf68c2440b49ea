"""Publishing: only a whole release goes out, to the hub or into an archive."""

from pathlib import Path

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.release import archive as archives
from ccfqa.release import hub
from ccfqa.release.layout import CHECKSUMS, read_checksums
from ccfqa.release.verify import require_whole


def publish(
    folder: Path,
    repository: str | None = None,
    archive: Path | None = None,
    *,
    public: bool = False,
    synthetic: bool = False,
    dry_run: bool = False,
    token: str = "",
) -> str:
    """Returns where the release now is or, in a dry run, what would be done."""
    if bool(repository) == bool(archive):
        raise CcfqaError(
            "Name either a repository on the hub (--repo OWNER/NAME) or a file (--archive FILE)."
        )
    if archive:
        archives.check_place(archive)
    else:
        hub.check_name(str(repository))
    manifest = require_whole(folder)
    if manifest.about.synthetic and not synthetic:
        raise Wanting(f"Stand-ins made {folder}. Add --synthetic to publish it all the same.")
    names = sorted([*read_checksums(folder), CHECKSUMS])
    if dry_run:
        size = sum((folder / name).stat().st_size for name in names)
        place = archive or f"the {'public' if public else 'private'} dataset {repository}"
        return f"Would publish {manifest.version} ({len(names):,} files, {size / 1e6:,.1f} MB) to {place}."
    if archive:
        archives.pack(folder, names, manifest.version, archive)
        return str(archive)
    return hub.upload(folder.resolve(), manifest.version, str(repository), public, token)
