"""The calls that we make to Label Studio."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from ccfqa.errors import CcfqaError, Outage

# Larger imports stall the UI of whoever is working.
BATCH = 500
# An annotation may be committed a little after the time that it carries.
OVERLAP_SECONDS = 5
PREFILL = "ccfqa"
# The list applies to a task and to its annotations alike.
ANSWER_FIELDS = "id,data,annotations,updated_at,completed_by,was_cancelled,result"
UNANSWERED = {"filter": "filter:tasks:total_annotations", "operator": "equal", "type": "Number", "value": 0}
TOUCHED = {"filter": "filter:tasks:annotators", "operator": "empty", "type": "List", "value": False}


class Project(NamedTuple):
    id: int
    mark: str
    """Unlike the id, it is not reused when Label Studio's database is rebuilt."""
    tasks: int
    answers: int
    skips: int


class Annotation(NamedTuple):
    key: str
    """Of its task."""
    revision: str
    user: int
    skipped: bool
    result: list[dict[str, Any]]

    @property
    def id(self) -> int:
        return int(self.revision.partition("@")[0])


class Studio:
    def __init__(self, url: str, token: str, workspace_id: str) -> None:
        self.url = url
        self._marker = f"ccfqa {workspace_id} "
        with self._errors():
            self._api: Any = LabelStudio(base_url=url, api_key=token, timeout=60)  # type: ignore[no-untyped-call]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            raise Outage(f"Label Studio at {self.url} is not answering ({type(error).__name__}).") from error
        except ApiError as error:
            if error.status_code == httpx.codes.UNAUTHORIZED:
                raise CcfqaError(
                    f"Label Studio at {self.url} refused the token. Check LABEL_STUDIO_API_KEY."
                ) from None
            raise Outage(
                f"Label Studio at {self.url} answered {error.status_code}: {str(error.body)[:200]}."
            ) from None

    def projects(self) -> dict[str, Project]:
        """This workspace's projects by queue. The description marks them, so they can be renamed."""
        fields = "id,description,created_at,task_number,total_annotations_number,skipped_annotations_number"
        with self._errors():
            found = list(self._pages(self._api.projects.list, include=fields, page_size=100))
        return {
            each.description.partition(self._marker)[2].split()[0]: Project(
                each.id,
                f"{each.id}@{each.created_at.timestamp()}",
                each.task_number or 0,
                each.total_annotations_number or 0,
                each.skipped_annotations_number or 0,
            )
            for each in sorted(found, key=lambda each: -each.id)
            if (each.description or "").partition(self._marker)[2].strip()
        }

    def create(self, queue: str, title: str, config: str) -> None:
        with self._errors():
            self._api.projects.create(
                title=title[:50],
                description=f"Keep this line: {self._marker}{queue}",
                label_config=config,
                show_collab_predictions=True,
                model_version=PREFILL,
                enable_empty_annotation=True,
            )

    def keys(self, project: Project, unanswered_among: Sequence[int] | None = None) -> dict[int, str]:
        """The key of each task, by its id in Label Studio."""
        query = (
            {}
            if unanswered_among is None
            else {"filters": _all(UNANSWERED), "selectedItems": _only(unanswered_among)}
        )
        with self._errors():
            tasks = self._tasks(project, query, fields="task_only", include="id,data")
            return {task.id: str(task.data.get("key")) for task in tasks}

    def post(self, project: Project, tasks: Sequence[dict[str, Any]]) -> list[int]:
        with self._errors():
            # A retry could import them twice; the next round posts whatever is missing.
            reply = self._api.projects.import_tasks(
                project.id, request=tasks, return_task_ids=True, request_options={"max_retries": 0}
            )
            return list(reply.task_ids)

    def delete_unanswered(self, project: Project, ids: Sequence[int]) -> None:
        """The server applies the filter, so a task answered a moment ago is spared."""
        with self._errors():
            self._api.actions.create(
                id="delete_tasks", project=project.id, filters=_all(UNANSWERED), selected_items=_only(ids)
            )

    def annotations(self, project: Project, since: float) -> tuple[list[Annotation], float]:
        """Annotations made or changed since a time on the server's clock, and the time to ask from next."""
        after = datetime.fromtimestamp(max(0, since - OVERLAP_SECONDS), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        newer = {
            "filter": "filter:tasks:updated_at",
            "operator": "greater",
            "type": "Datetime",
            "value": after,
        }
        started = time.monotonic()
        with self._errors():
            query = {"filters": _all(newer, TOUCHED)}
            tasks = list(self._tasks(project, query, fields="all", include=ANSWER_FIELDS))
        found = [(task, each) for task in tasks for each in task.annotations]
        annotations = [
            Annotation(
                str(task.data.get("key")),
                f"{each['id']}@{each['updated_at']}",
                each["completed_by"],
                each["was_cancelled"],
                each["result"] or [],
            )
            for task, each in sorted(found, key=lambda pair: pair[1]["updated_at"])
        ]
        # An early page may have changed while a later one was read.
        newest = max((task.updated_at.timestamp() for task in tasks), default=0) - (
            time.monotonic() - started
        )
        return annotations, max(since, newest)

    def emails(self) -> dict[int, str]:
        with self._errors():
            return {user.id: user.email for user in self._api.users.list()}

    def signup_token(self) -> str:
        with self._errors():
            return str(self._api.organizations.invites.get_invite_link().token)

    def _tasks(self, project: Project, query: dict[str, Any], **options: Any) -> Iterator[Any]:
        query = query | {"ordering": ["tasks:id"]}
        return self._pages(
            self._api.tasks.list,
            project=project.id,
            query=json.dumps(query),
            page_size=BATCH,
            resolve_uri=False,
            **options,
        )

    @staticmethod
    def _pages(list_: Any, **options: Any) -> Iterator[Any]:
        for page in count(1):
            try:
                items = list_(page=page, request_options={"max_retries": 0}, **options).items or []
            except ApiError as error:
                if page > 1 and error.status_code == httpx.codes.NOT_FOUND:  # Past the last page.
                    return
                raise
            yield from items
            if len(items) < options["page_size"]:
                return


def _all(*filters: dict[str, Any]) -> dict[str, Any]:
    return {"conjunction": "and", "items": list(filters)}


def _only(ids: Sequence[int]) -> dict[str, Any]:
    assert ids, "Label Studio reads an empty selection as every task"
    return {"all": False, "included": list(ids)}
