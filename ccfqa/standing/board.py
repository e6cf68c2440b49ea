"""The whole build at one moment, kept up to date by reading only the facts that are new."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from ccfqa.ledger import facts
from ccfqa.ledger.facts import Consent, Fact, Item, ItemFact, Release, Scan
from ccfqa.ledger.store import Ledger
from ccfqa.records import Gender, Reason, Role
from ccfqa.settings import Settings
from ccfqa.speech.verdict import Judge
from ccfqa.standing.history import History
from ccfqa.standing.item import Cell, Standing, Step, derive


class Volunteer(Struct, frozen=True):
    name: str
    role: Role
    lang: str
    gender: Gender
    last_active: float
    state: str = "active"
    invitation: str = ""
    accounts: tuple[str, ...] = ()
    consents: tuple[Consent, ...] = ()


@dataclass(frozen=True)
class Board:
    target: int
    items: dict[int, Standing]
    people: dict[str, Volunteer]
    scans: dict[str, Scan]
    releases: tuple[Release, ...]
    facts: int = 0
    """How many it adds up."""

    @cached_property
    def live(self) -> list[Standing]:
        return [item for item in self.items.values() if not item.dropped]

    @cached_property
    def released(self) -> set[int]:
        return {member.item for member in self.releases[-1].members} if self.releases else set()

    @cached_property
    def chosen(self) -> dict[int, Standing]:
        """The items of the next release, so far. Only they are recorded; the others are the reserve."""
        ready = [item for item in self.live if item.approved or item.begun or item.id in self.released]
        ready.sort(key=lambda item: (item.id not in self.released, not item.begun, item.id))
        return {item.id: item for item in ready[: self.target]}

    @cached_property
    def complete(self) -> int:
        return sum(item.complete for item in self.chosen.values())

    def at(self, *steps: Step) -> Iterator[tuple[Standing, Cell]]:
        """The cells that can take one of these steps now."""
        for item in self.live:
            if not item.complete:
                for cell in item.cells.values():
                    if cell.step in steps and (cell.step != "record" or self.may_record(item)):
                        yield item, cell

    def step(self, item: Standing, cell: Cell) -> Step:
        """A cell of the reserve, or of an item that another language holds up, is not yet to be recorded."""
        return "wait" if cell.step == "record" and not self.may_record(item) else cell.step

    def may_record(self, item: Standing) -> bool:
        return item.approved and item.id in self.chosen


class Follower:
    """Follows a ledger. Any number of processes may each have one."""

    def __init__(self, ledger: Ledger, settings: Settings, judge: Judge) -> None:
        self._ledger = ledger
        self._judge = judge
        self._settings = settings
        self._read_up_to = dict.fromkeys(facts.KINDS, 0)
        self._histories: dict[int, History] = {}
        self._board = Board(settings.target, {}, {}, {}, ())

    def board(self) -> Board:
        """The same object for as long as nothing happens."""
        with self._ledger.transaction(write=False):
            news = [
                fact
                for kind, id_ in self._read_up_to.items()
                for fact in self._ledger.read(kind, "id > ?", id_)
            ]
            if news:
                self._board = self._after(news)
            return self._board

    def _after(self, news: list[Fact]) -> Board:
        old = self._board
        people, scans, releases = dict(old.people), dict(old.scans), old.releases
        changed: set[int] = set()
        spoke: dict[str, float] = {}
        for fact in news:
            self._read_up_to[type(fact)] = fact.id
            if isinstance(fact, ItemFact):
                self._histories[fact.item].add(fact)
                changed.add(fact.item)
                if isinstance(fact, facts.Take):
                    spoke[fact.speaker] = fact.at
            elif isinstance(fact, Item):
                self._histories[fact.id] = History(fact)
            elif isinstance(fact, facts.PersonFact):
                people[fact.person] = _with(people, fact)
                if people[fact.person].state == "withdrawn":
                    changed |= self._histories.keys()
            elif isinstance(fact, Scan):
                scans[fact.source] = fact
            elif isinstance(fact, Release):
                releases += (fact,)
        for name, at in spoke.items():
            people[name] = replace(people[name], last_active=max(at, people[name].last_active))
        withdrawn = {name for name, person in people.items() if person.state == "withdrawn"}
        items = old.items | {
            id_: derive(self._histories[id_], self._settings, self._judge, withdrawn)
            for id_ in sorted(changed)
        }
        # An item that a release left out has been replaced for good: its split has no room for it.
        for id_ in _left_out(releases):
            items[id_] = replace(items[id_], dropped=items[id_].dropped or Reason.RETIRED)
        return Board(old.target, items, people, scans, releases, old.facts + len(news))


def _left_out(releases: tuple[Release, ...]) -> set[int]:
    if len(releases) < 2:
        return set()
    earlier = {member.item for release in releases[:-1] for member in release.members}
    return earlier - {member.item for member in releases[-1].members}


def _with(people: dict[str, Volunteer], fact: facts.PersonFact) -> Volunteer:
    if isinstance(fact, facts.Person):
        return Volunteer(fact.person, fact.role, fact.lang, fact.gender, fact.at)
    person = people[fact.person]
    person = replace(person, last_active=max(person.last_active, fact.at))
    match fact:
        case facts.Invitation():
            return replace(person, invitation=fact.digest)
        case facts.Account():
            return replace(person, accounts=(*person.accounts, fact.digest))
        case facts.Consent():
            return replace(person, consents=(*person.consents, fact))
        case facts.Presence():
            return replace(person, state=fact.state)
    return person
