"""One item's facts, and what they add up to."""

from collections import defaultdict
from collections.abc import Iterable

from ccfqa.ledger.facts import Assignment, Check, Decision, Drop, Hearing, Item, ItemFact, Take, Text
from ccfqa.text.words import words

MAINTAINER = "maintainer"
# Among people who answered the same task, the earlier choice here stands.
MOST_CAUTIOUS_FIRST = ("reject", "duplicate", "report", "rerecord", "retranslate", "native", "edit", "accept")


class History:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.drop: Drop | None = None
        self.texts: dict[str, list[Text]] = defaultdict(list)
        self.checks: dict[int, Check] = {}
        self.decisions: dict[str, list[Decision]] = defaultdict(list)
        self.assignments: dict[str, Assignment] = {}
        self.takes: dict[str, list[Take]] = defaultdict(list)
        self.hearings: dict[int, Hearing] = {}

    def add(self, fact: ItemFact) -> None:
        match fact:
            case Decision():
                self.decisions[fact.lang].append(fact)
            case Text():
                self.texts[fact.lang].append(fact)
            case Check():
                self.checks[fact.text] = fact
            case Assignment():
                self.assignments[fact.lang] = fact
            case Take():
                self.takes[fact.lang].append(fact)
            case Hearing():
                self.hearings[fact.take] = fact
            case Drop():
                self.drop = fact


def ruling(decisions: Iterable[Decision]) -> Decision | None:
    """A person's later answer replaces their earlier one. Then a rejection stands, or the latest round."""
    standing = {(d.round, d.person): d for d in decisions if d.choice != "skip"}.values()
    return min(standing, key=_precedence) if len(standing) > 1 else next(iter(standing), None)


def _precedence(decision: Decision) -> tuple[bool, int, int]:
    return not rejects(decision), -decision.round, MOST_CAUTIOUS_FIRST.index(decision.choice)


def rejects(decision: Decision | None) -> bool:
    return decision is not None and decision.choice in ("reject", "duplicate")


def next_round(decisions: Iterable[Decision]) -> int:
    return max((decision.round + 1 for decision in decisions), default=0)


def same_question(one: Text, other: Text) -> bool:
    return one is other or words(one.wording.question) == words(other.wording.question)


def same_meaning(one: Text, other: Text) -> bool:
    return one is other or (
        same_question(one, other) and words(one.wording.answer) == words(other.wording.answer)
    )
