"""A workspace: where its files lie, and where its secrets come from."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import resources
from io import StringIO
from pathlib import Path
from typing import Any

import msgspec
from dotenv import dotenv_values
from filelock import FileLock, Timeout

from ccfqa import settings
from ccfqa.errors import CcfqaError
from ccfqa.files import digest, read_text, write_atomically

SECRETS_TEMPLATE = b"""\
# Only you can read this file. A variable in the environment overrides the same one here.
#OPENAI_API_KEY=
# For a team's own Label Studio:
#LABEL_STUDIO_API_KEY=
# To publish, unless you have run `hf auth login`:
#HF_TOKEN=
"""


def version_order(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


class Keys(msgspec.Struct):
    """Secrets that a workspace makes for itself."""

    signing: str = msgspec.field(default_factory=lambda: secrets.token_hex(32))
    studio_token: str = msgspec.field(default_factory=lambda: secrets.token_hex(20))
    studio_password: str = msgspec.field(default_factory=lambda: secrets.token_hex(10))


class Workspace:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        if not (self.root / "ccfqa.toml").is_file():
            raise CcfqaError(
                f"{self.root} is not a workspace: it has no ccfqa.toml. "
                "Make one with `ccfqa init DIR`, or name one with --workspace."
            )
        self.settings = settings.load(self.root / "ccfqa.toml")
        self.ledger = self.root / "data/ledger.sqlite"
        self.replies = self.root / "data/replies.sqlite"
        self.backups = self.root / "data/backups"
        self.releases = self.root / "data/releases"
        self.recordings = self.root / "recordings"
        self.annotations = self.root / "annotations"
        self.report = self.root / "report.html"
        self.consent = self.root / "consent.txt"
        # Nothing in here is the truth: it can be deleted while nothing runs.
        self.runtime = self.root / ".ccfqa"
        self.runtime.mkdir(mode=0o700, exist_ok=True)

    @classmethod
    def create(cls, root: Path, **chosen: dict[str, Any]) -> "Workspace":
        """Makes what is missing, and overwrites nothing."""
        for folder in ("data/sources", "recordings", "annotations"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for name, content, mode in [
            ("secrets.env", SECRETS_TEMPLATE, 0o600),
            ("consent.txt", resources.files("ccfqa").joinpath("consent.txt").read_bytes(), 0o666),
            (".gitignore", b"secrets.env\n.ccfqa/\ndata/\nrecordings/\nreport*.html\n", 0o666),
            ("ccfqa.toml", settings.template(**chosen).encode(), 0o666),
        ]:
            if not (root / name).exists():
                write_atomically(root / name, content, mode)
        return cls(root)

    def source_files(self) -> list[Path]:
        files = []
        for name in self.settings.benchmark.sources:
            path = self.root / Path(name).expanduser()
            if not path.exists() and self.brought_along(name).exists():
                path = self.brought_along(name)
            if path.is_dir():
                files += sorted(p for p in path.iterdir() if p.is_file() and p.name[0] not in ".~")
            elif path.exists():
                files.append(path)
            else:
                raise CcfqaError(f"The source {path} does not exist. Mend benchmark.sources in ccfqa.toml.")
        return list(dict.fromkeys(files))

    def brought_along(self, source: str) -> Path:
        """Where a backup keeps a source that lay outside the workspace."""
        return self.root / "data/elsewhere" / digest(source)[:8] / Path(source).name

    def release(self, version: str = "") -> Path:
        """The newest, unless a version or a path from the workspace is named."""
        if version and (path := self.root / Path(version).expanduser()).exists():
            return path
        found = {path.name: path for path in self.releases.glob("[0-9]*") if path.is_dir()}
        if not (folder := found.get(version or max(found, key=version_order, default=""))):
            has = (
                f"It has {', '.join(sorted(found, key=version_order))}"
                if found
                else "`ccfqa build` makes one"
            )
            raise CcfqaError(f"{self.root} has no release{f' {version}' if version else ''}. {has}.")
        return folder

    def secret(self, name: str) -> str:
        if value := os.environ.get(name):
            return value
        path = self.root / "secrets.env"
        if not path.exists():
            return ""
        value = dotenv_values(stream=StringIO(read_text(path)), interpolate=False).get(name) or ""
        if value and path.stat().st_mode & 0o077:
            raise CcfqaError(f"Other users can read {path}. Run `chmod 600` on it.")
        return value

    @cached_property
    def keys(self) -> Keys:
        path = self.runtime / "keys.json"
        with self.lock("keys"):
            if not path.exists():
                write_atomically(path, msgspec.json.encode(Keys()), 0o600)
        return msgspec.json.decode(path.read_bytes(), type=Keys)

    @property
    def teams_prefect(self) -> str:
        url = settings.url_from("PREFECT_API_URL", self.settings.services.prefect_url)
        # People set the variable to reach our own server with Prefect's command line.
        return "" if url.replace("//localhost:", "//127.0.0.1:") == self._own_prefect else url

    @property
    def _own_prefect(self) -> str:
        return f"http://127.0.0.1:{self.settings.services.prefect_port}/api"

    @property
    def teams_studio(self) -> str:
        return settings.url_from("LABEL_STUDIO_URL", self.settings.services.label_studio_url)

    @property
    def prefect_api(self) -> str:
        return self.teams_prefect or self._own_prefect

    @property
    def studio_url(self) -> str:
        return self.teams_studio or f"http://127.0.0.1:{self.settings.services.label_studio_port}"

    @property
    def studio_public_url(self) -> str:
        return self.settings.services.label_studio_public_url or self.studio_url

    @property
    def studio_token(self) -> str:
        if not self.teams_studio:
            return self.keys.studio_token
        if token := self.secret("LABEL_STUDIO_API_KEY"):
            return token
        raise CcfqaError(f"Label Studio at {self.teams_studio} needs a token. Set LABEL_STUDIO_API_KEY.")

    @property
    def recorder_url(self) -> str:
        services = self.settings.services
        return services.recorder_public_url or f"http://127.0.0.1:{services.recorder_port}"

    def lock(self, name: str) -> FileLock:
        """The system releases it when its holder dies, however that happens."""
        return FileLock(self.runtime / f"{name}.lock")

    @contextmanager
    def alone(self, name: str, refusal: str) -> Iterator[None]:
        lock = self.lock(name)
        try:
            lock.acquire(timeout=2)  # Outwaits a glance by `is_running`.
        except Timeout:
            raise CcfqaError(refusal) from None
        try:
            yield
        finally:
            lock.release()

    def is_running(self, name: str) -> bool:
        try:
            with self.lock(name).acquire(timeout=0.04, poll_interval=0.01):
                return False
        except Timeout:
            return True
