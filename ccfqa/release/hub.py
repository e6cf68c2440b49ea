"""Puts a release on the Hugging Face hub. The tag comes last, so a tagged version is always whole."""

import hashlib
import logging
import re
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, errors
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.release.layout import CHECKSUMS, revocation
from ccfqa.workspace import version_order

log = logging.getLogger(__name__)

DATASET = "dataset"
VERSION = re.compile(r"\d+\.\d+\.\d+")
# What a release can leave in a repository, even half uploaded.
OURS = re.compile(
    r"\.gitattributes|README\.md|SHA256SUMS|SYNTHETIC\.txt|release\.json|(test|valid)\.jsonl"
    r"|(parquet|provenance)/.*|[a-z]+/\d+-\d{14}\.wav"
)


def check_name(repository: str) -> None:
    try:
        validate_repo_id(repository)
    except errors.HFValidationError as error:
        raise CcfqaError(f"{repository} cannot be a repository: {error}") from None
    if "/" not in repository:
        raise CcfqaError(f"Name the repository's owner too, as in my-team/{repository}.")


def upload(folder: Path, version: str, repository: str, public: bool, token: str) -> str:
    """Returns the version's address. Run again after an interruption, it sends only what is missing."""
    api = HfApi(token=token or None)
    try:
        api.create_repo(repository, repo_type=DATASET, private=True, exist_ok=True)
        private = api.repo_info(repository, repo_type=DATASET).private
        if not (private or public):
            raise CcfqaError(f"{repository} is public. Add --public to publish there, or name another.")
        tags = [tag.name for tag in api.list_repo_refs(repository, repo_type=DATASET).tags]
        if version in tags:
            _require_same(api, repository, folder, version)
        else:
            _require_room(api, repository, version, tags)
            commit = api.upload_folder(
                repo_id=repository,
                repo_type=DATASET,
                folder_path=folder,
                delete_patterns="*",
                commit_message=f"Release {version}",
            )
            api.create_tag(repository, repo_type=DATASET, tag=version, revision=commit.oid)
        revoked = [
            tag for tag in tags if VERSION.fullmatch(tag) and revocation(folder.with_name(tag)).exists()
        ]
        if revoked and public and private:
            raise Wanting(f"{repository} stays private: its history has the revoked {', '.join(revoked)}.")
        if revoked:
            log.warning(
                "%s still has the revoked %s in its history. Take it down.", repository, ", ".join(revoked)
            )
        if public and private:
            api.update_repo_settings(repository, repo_type=DATASET, private=False)
    except errors.HfHubHTTPError as error:
        refused = error.response.status_code in (401, 403)
        advice = "Set HF_TOKEN to a token that may write there." if refused else "Run it again to go on."
        said = error.server_message or error.response.status_code
        raise CcfqaError(f"The hub did not take {repository} ({said}). {advice}") from None
    except (httpx2.HTTPError, RuntimeError, ValueError) as error:
        raise CcfqaError(f"The upload to {repository} stopped ({error}). Run it again to go on.") from None
    return f"{api.endpoint}/datasets/{repository}/tree/{version}"


def _require_same(api: HfApi, repository: str, folder: Path, version: str) -> None:
    content = (folder / CHECKSUMS).read_bytes()
    ours = {
        hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest(),
        hashlib.sha256(content).hexdigest(),
    }
    found = api.get_paths_info(repository, [CHECKSUMS], repo_type=DATASET, revision=version)
    if not any(isinstance(f, RepoFile) and (f.lfs.sha256 if f.lfs else f.blob_id) in ours for f in found):
        raise Wanting(f"{repository} already has another {version}, and a version never changes.")


def _require_room(api: HfApi, repository: str, version: str, tags: list[str]) -> None:
    """The upload replaces all that the main branch has."""
    if later := [
        tag for tag in tags if VERSION.fullmatch(tag) and version_order(tag) > version_order(version)
    ]:
        raise Wanting(f"{repository} already has the later version {later[0]}. Name another repository.")
    if others := [
        name for name in api.list_repo_files(repository, repo_type=DATASET) if not OURS.fullmatch(name)
    ]:
        raise Wanting(
            f"{repository} holds {others[0]}, which is no part of a release and would be deleted. "
            "Remove it there, or name another repository."
        )
