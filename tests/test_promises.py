"""The ledger's promises, whatever people do and in whatever order."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ccfqa.errors import CcfqaError
from ccfqa.files import file_sha256
from ccfqa.ledger.facts import Decision, Take, Text
from ccfqa.release.layout import revocation
from ccfqa.release.verify import problems
from ccfqa.stages import amend, people
from ccfqa.stages.build import Build
from ccfqa.stages.status import funnel
from ccfqa.text.words import words
from tests.builders import Bench, row
from tests.test_release import contents

ROWS = 40
SETTINGS = {"benchmark": {"languages": ["eng", "fra"], "reserve": 0.5}}
PICK = st.integers(0, 100)


class Anything(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.bench = Bench(Path(tempfile.mkdtemp()), map(row, range(ROWS)), **SETTINGS)
        self.shown, self.answered, self.facts, self.frozen, self.splits = [], [], set(), {}, {}

    def teardown(self):
        shutil.rmtree(self.bench.root)

    @initialize(approved=st.booleans())
    def begin(self, approved):
        self.bench.join()
        self.bench.approve_all() if approved else self.bench.settle()

    @rule(
        pick=PICK,
        by=st.sampled_from(["ann", "bo"]),
        deed=st.sampled_from(["accept", "accept", "reject", "edit", "skip"]),
        stale=st.booleans(),
    )
    def answer(self, pick, by, deed, stale):
        """Perhaps from a tab that has been open for a long time."""
        fresh = [task for queue in ("english", "recheck:fra") for task in self.bench.tasks(queue)]
        self.shown += fresh
        if tasks := self.shown if stale else fresh:
            fields = (
                {"question": f"Who made thing number {pick} of {len(self.answered)}?"}
                if deed == "edit"
                else {}
            )
            given = {"by": by, "skip": deed == "skip", "revision": f"{len(self.answered)}@1", **fields}
            self.answered.append(
                (tasks[pick % len(tasks)], given | {"choice": ["reject" if deed == "reject" else "accept"]})
            )
            self.bench.answer(self.answered[-1][0], **self.answered[-1][1])

    @precondition(lambda self: self.answered)
    @rule(pick=PICK)
    def collect_an_answer_again(self, pick):
        before, (task, given) = self.bench.build.ledger.ends(), self.answered[pick % len(self.answered)]
        self.bench.answer(task, **given)
        assert self.bench.build.ledger.ends() == before

    @rule(pick=PICK, heard=st.sampled_from([None, None, "Something quite different was read aloud"]))
    def record(self, pick, heard):
        if due := list(self.bench.settle().board.at("record")):
            item, cell = due[pick % len(due)]
            self.bench.record(cell.speaker, item.id, heard)

    @rule(
        pick=PICK,
        deed=st.sampled_from(["question", "answer", "rerecord", "retire"]),
        lang=st.sampled_from(["eng", "fra"]),
    )
    def maintain(self, pick, deed, lang):
        build, live = self.bench.build, self.bench.settle().board.live
        index = live[pick % len(live)].id
        try:
            if deed in ("question", "answer"):
                wording = {"question": None, "answer": None, deed: f"Who mended {index} to {pick}?"}
                amend.correct(build, index, lang, aliases=None, **wording)
            else:
                amend.retire(build, index, "") if deed == "retire" else amend.rerecord(build, index, lang, "")
        except CcfqaError as refusal:
            assert any(said in str(refusal) for said in ("has no", "already reads so"))

    @rule()
    def withdraw(self):
        name = next(p.name for p in self.bench.board.people.values() if p.state != "withdrawn")
        people.withdraw(self.bench.build, name)
        assert not (self.bench.root / "recordings" / name).exists()
        self.bench.join()

    @rule()
    def restart(self):
        self.bench = Bench(self.bench.root, **SETTINGS)

    @rule()
    def finish(self):
        for task in self.bench.tasks("listen:eng"):
            self.bench.answer(task, choice=["rerecord"])
        release, ledger = self.bench.finish(), self.bench.build.ledger
        assert not problems(release)
        self.frozen.setdefault(release, contents(release))
        approvals = {each.text for each in ledger.read(Decision, "choice = 'accept' AND take IS NULL")}
        for member in self.bench.board.releases[-1].members:
            assert self.splits.setdefault(member.item, member.split) == member.split
            texts = {text.lang: text for text in ledger.read_among(Text, "id", list(member.texts.values()))}
            assert all(text.id in approvals or text.origin == "edit" for text in texts.values())
            (take,) = ledger.read(Take, "id = ?", member.takes["eng"])
            assert words(take.script) == words(texts["eng"].wording.question)
            assert self.bench.board.people[take.speaker].state != "withdrawn"

    @invariant()
    def facts_are_only_added_and_originals_stay(self):
        ledger, board = self.bench.build.ledger, self.bench.board
        takes = ledger.read(Take)
        facts = {*ledger.read(Decision), *ledger.read(Text), *takes}
        assert self.facts <= facts
        self.facts = facts
        for take in (each for each in takes if board.people[each.speaker].state != "withdrawn"):
            assert file_sha256(self.bench.root / "recordings" / take.path) == take.sha256

    @invariant()
    def a_new_process_sees_the_same_and_every_row_is_accounted_for(self):
        def standings(board):
            return {id_: (item.dropped, item.category, item.cells) for id_, item in board.items.items()}

        assert standings(Build(self.bench.build.workspace).board()) == standings(self.bench.board)
        assert sum(funnel(self.bench.build, self.bench.board).values()) == ROWS

    @invariant()
    def releases_never_change_and_are_revoked_with_a_voice(self):
        for folder, frozen in self.frozen.items():
            (release,) = [each for each in self.bench.board.releases if each.version == folder.name]
            gone = any(self.bench.board.people[name].state == "withdrawn" for name in release.about.speakers)
            assert contents(folder) == frozen and revocation(folder).exists() == gone


TestAnything = Anything.TestCase
TestAnything.settings = settings(max_examples=25, stateful_step_count=20)
