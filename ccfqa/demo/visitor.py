"""Makes the requests that a person's browser makes, with nothing but an invitation to start from."""

import html
import re
from typing import Any

import httpx


def find(pattern: str, page: str) -> list[str]:
    return [html.unescape(each) for each in re.findall(pattern, page, re.S)]


class Visitor:
    def __init__(self, email: str, password: str) -> None:
        self.email = email
        self._password = password
        self.http = httpx.Client(timeout=60, follow_redirects=True, trust_env=False)
        self._studio = ""

    def accept(self, invitation: str) -> list[int]:
        """Agrees to what the invitation asks. Returns the projects that it leads to: none if not open yet."""
        page = self.http.get(invitation).raise_for_status().text
        if "<form" in page:
            form = {"email": self.email, "agree": "".join(find(r'name="agree" value="(.*?)"', page))}
            page = self.http.post(invitation, data=form).raise_for_status().text
        signups = find(r'href="([^"]*/user/signup/.*?)"', page)
        if signups and not self._studio:
            self._sign_in(signups[0])
        return [int(httpx.URL(link).params["next"].split("/")[2]) for link in signups]

    def _sign_in(self, signup: str) -> None:
        studio = signup.partition("/user/")[0]
        # Signing up fails for an account that exists, and logging in is skipped for one just made.
        for url in (signup, f"{studio}/user/login/"):
            page = self.http.get(url)
            if "/user/" in page.url.path:
                (token, *_) = find(r'name="csrfmiddlewaretoken" value="(.*?)"', page.text)
                form = {"email": self.email, "password": self._password, "csrfmiddlewaretoken": token}
                self.http.post(url, data=form | {"how_find_us": "Other", "allow_newsletters": "false"})
        self.http.get(f"{studio}/api/current-user/whoami").raise_for_status()
        self._studio = studio

    def next_task(self, project: int) -> dict[str, Any] | None:
        reply = self.http.post(
            f"{self._studio}/api/dm/actions/", params={"id": "next_task", "project": project}, json={}
        )
        return None if reply.status_code == httpx.codes.NOT_FOUND else dict(reply.raise_for_status().json())

    def submit(self, task: dict[str, Any], **fields: str | list[str]) -> int:
        """Submits the form as it was prefilled, but for `fields`. Returns the annotation's id."""
        body = {"result": filled(task, **fields)}
        reply = self.http.post(f"{self._studio}/api/tasks/{task['id']}/annotations/", json=body)
        return int(reply.raise_for_status().json()["id"])


def prefilled(task: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {region["from_name"]: region for each in task["predictions"] for region in each["result"]}


def filled(task: dict[str, Any], **fields: str | list[str]) -> list[dict[str, Any]]:
    """Text is typed into a box; a list is what is ticked."""
    regions = prefilled(task)
    for name, value in fields.items():
        type_, content = (
            ("textarea", {"text": [value]}) if isinstance(value, str) else ("choices", {"choices": value})
        )
        regions[name] = {"from_name": name, "to_name": "page", "type": type_, "value": content}
    return list(regions.values())
