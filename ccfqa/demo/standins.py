"""Stand-ins for people. They act on what their pages show, and know nothing of the ledger."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from ccfqa.demo import voice
from ccfqa.demo.visitor import Visitor, find, prefilled

log = logging.getLogger(__name__)

Task = dict[str, Any]
TOPICS = {
    "Movies": "film|movie|played|plays|actor|actress|episode",
    "Music": "sing|sang|song|album",
    "Sports": "team|cup|olympic|champion",
    "Geography": "capital|country|ocean|river|mountain",
    "Biology": "body|cell|animal|plant",
    "Physics": "planet|energy|light",
    "History": "",
}


class StandIn:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        self._invitations: dict[str, Callable[[Task], None]] = {}
        self._projects: dict[str, list[int]] = {}
        self._attempts: Counter[str] = Counter()
        self._has_misread = False

    def reviews(self, invitation: str) -> None:
        self._invitations[invitation] = self._review

    def listens(self, invitation: str) -> None:
        self._invitations[invitation] = self._listen

    def speaks(self, invitation: str, lang: str) -> None:
        self._invitations[invitation] = lambda task: self._record(task, lang)

    def work(self) -> int:
        """Empties every queue once, and returns how many tasks that was."""
        done = 0
        for invitation, act in self._invitations.items():
            # As a person would, it tries again later when a page fails.
            with suppress(httpx.HTTPError):
                projects = self._projects[invitation] = self._projects.get(invitation) or self.visitor.accept(
                    invitation
                )
                for project in projects:
                    while task := self.visitor.next_task(project):
                        act(task)
                        done += 1
        return done

    def _review(self, task: Task) -> None:
        """Acts on the findings that it understands, and accepts the rest."""
        data, form = task["data"], prefilled(task)
        fields: dict[str, str | list[str]] = {"choice": ["accept"]}
        if "categories" in data:
            if "gives its answer away" in data["page"]:
                log.info("The reviewer rejects “%s”, which gives its answer away.", data["english"])
                fields["choice"] = ["reject"]
            elif "very likely asks the same" in data["page"]:
                log.info("The reviewer drops “%s” as a duplicate.", data["english"])
                fields["choice"] = ["duplicate"]
            elif "category" not in form:
                offered = [each["value"] for each in data["categories"]]
                guesses = (name for name, hint in TOPICS.items() if re.search(hint, data["english"], re.I))
                fields["category"] = [next((name for name in guesses if name in offered), offered[0])]
        elif "surname first" in data["page"] and "answer" in form:
            (answer,) = form["answer"]["value"]["text"]
            surname, given, *_ = re.split(r", | \(", answer)
            fields["answer"] = f"{given} {surname}"
            log.info("The reviewer edits “%s” to “%s”.", answer, fields["answer"])
        self.visitor.submit(task, **fields)

    def _record(self, task: Task, lang: str) -> None:
        (link,) = find(r'src="(.*?)"', task["data"]["recorder"])
        page = self.visitor.http.get(link)
        if page.is_success:
            (sentence,) = find(r'id="sentence">(.*?)<', page.text)
            facts = json.loads(re.findall(r'id="facts">(.*?)</script>', page.text)[0])
            state = facts["state"]
            if state.get("heard"):
                log.info(
                    "Whisper heard “%s” for “%s”. The speaker records it again.", state["heard"], sentence
                )
            if lang == "eng" and state["phrase"] == "ready" and not self._has_misread:
                log.info("The speaker reads the wrong sentence for “%s”.", sentence)
                self._has_misread, sentence = True, voice.ANOTHER_SENTENCE
            if not state.get("good"):
                take = voice.read_aloud(sentence, lang, self._attempts[link])
                self._attempts[link] += 1
                self.visitor.http.post(f"{link}/takes", content=take, headers={"X-Speaker": facts["speaker"]})
        self.visitor.submit(task)

    def _listen(self, task: Task) -> None:
        """It has no ears, so it accepts any take that plays."""
        (link,) = find(r'<audio[^>]* src="(.*?)"', task["data"]["page"])
        self.visitor.http.get(link).raise_for_status()
        log.info("A take of item %s goes to the listener, who accepts it.", task["data"]["item"])
        self.visitor.submit(task)
