"""The examples of each stage. None of them holds a question of the test split."""

import logging
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.evaluation.questions import Benchmark
from ccfqa.files import digest, write_atomically
from ccfqa.languages import PIVOT
from ccfqa.records import Candidate, Wording
from ccfqa.release import provenance
from ccfqa.release.layout import PROVENANCE
from ccfqa.settings import Stage
from ccfqa.sources import formats
from ccfqa.speech import audio, espeak, manifest
from ccfqa.sqa import fleurs, prompts
from ccfqa.sqa.prompts import Example
from ccfqa.text import duplicates
from ccfqa.text.mend import mend
from ccfqa.text.words import words
from ccfqa.workspace import Workspace

log = logging.getLogger(__name__)


class Curriculum:
    def __init__(self, workspace: Workspace, clips: Path) -> None:
        """`clips` is the folder for the synthetic ones."""
        self._workspace, self._settings, self._clips = workspace, workspace.settings.sqa, clips
        release = workspace.release(self._settings.release)
        self._valid = Benchmark.open(release, "valid")
        self._test = [row.wordings for row in Benchmark.open(release, "test").rows.values()]
        self._tested = {words(cell.question) for item in self._test for cell in item.values()}
        # As its source had it, and as it read before each edit, it is still the same question.
        for record in provenance.read(release) if (release / PROVENANCE).exists() else []:
            if record.split == "test":
                earlier = (text.wording.question for trail in record.cells.values() for text in trail.texts)
                self._tested.update(map(words, [record.source.question, *earlier]))

    def examples(self) -> dict[Stage, list[Example]]:
        """All stages' at once, so that a slip in the last one's data is not found days in."""
        speech, shots, english = self._speech(), self._shots(), self._english()
        translations = [
            prompts.translation(each.audio, each.lang, each.text, into, translated)
            for each in speech
            for into, translated in each.translations.items()
            if into != each.lang
        ]
        if not translations:
            raise Wanting("sqa.speech has no sentence in two languages. Give each line its `translations`.")
        return {
            "recognition": [prompts.recognition(each.audio, each.lang, each.text) for each in speech],
            "translation": translations,
            "answering": english,
            # With as many English ones, so that a few shots do not undo the stage before.
            "few-shot": shots + english[: len(shots)],
        }

    def _speech(self) -> list[manifest.Entry]:
        languages, entries = self._workspace.settings.languages, []
        for name in self._settings.speech:
            if not (path := self._workspace.root / Path(name).expanduser()).exists():
                raise CcfqaError(
                    f"{path} does not exist. Set sqa.speech to a folder of FLEURS, or a manifest."
                )
            entries += fleurs.read(path, languages) if path.is_dir() else manifest.read(path, languages)
        untested = [
            e for e in entries if self._tested.isdisjoint(map(words, [e.text, *e.translations.values()]))
        ]
        _tell(len(entries) - len(untested), "Clips of sqa.speech refused as questions of the test split")
        fitting = self._fitting(each.audio for each in untested)
        return [each for each in untested if each.audio in fitting]

    def _english(self) -> list[Example]:
        path, seed = self._workspace.root / self._settings.questions, self._workspace.settings.benchmark.seed
        if not path.is_file():
            raise CcfqaError(f"{path} does not exist. Set sqa.questions to a table of questions and answers.")
        rows = formats.screen(path, self._workspace.settings.known_languages)
        asked = {row.cells[PIVOT] for row in rows if isinstance(row, Candidate) and PIVOT in row.cells}
        drawn = sorted(map(mend, asked), key=lambda each: digest(seed, each))[: 2 * self._settings.clips]
        allowed = [
            drawn[at]
            for at in self._untested({at: {PIVOT: each} for at, each in enumerate(drawn)}, path.name)
        ]
        if not allowed:
            raise Wanting(
                f"{path} has no English question that passes `ccfqa screen` and is not in the test split."
            )

        def example(number: int, wording: Wording) -> Example:
            clip = self._clips / f"{digest(seed, number, wording.question)}.wav"
            if not clip.exists():
                write_atomically(clip, audio.to_wav(espeak.render(wording.question, clip.stem)))
            return prompts.answering(str(clip), wording)

        with ThreadPoolExecutor() as threads:
            made = list(threads.map(example, range(self._settings.clips), cycle(allowed)))
        fitting = self._fitting(each.audio for each in made)
        return [each for each in made if each.audio in fitting]

    def _shots(self) -> list[Example]:
        """Each clip is shown with its answer in every language."""
        valid, seed = self._valid, self._workspace.settings.benchmark.seed
        cells = {id_: row.wordings for id_, row in valid.rows.items()}
        allowed, examples = self._untested(cells, "the validation split"), []
        for lang in (lang for lang in valid.languages if lang != PIVOT):
            clips = (
                (id_, valid.clip(id_, lang))
                for id_ in sorted(allowed, key=lambda id_: digest(seed, lang, id_))
            )
            usable = (
                (id_, clip) for id_, clip in clips if clip and audio.seconds(clip) <= self._settings.window
            )
            for id_, clip in islice(usable, self._settings.shots):
                item = cells[id_]
                examples += [
                    prompts.answering(str(clip), item[PIVOT], into, item[into].answer) for into in item
                ]
        if not examples:
            raise Wanting(
                f"{valid.path} has no usable clip in any language but English, so there are no shots."
            )
        return examples

    def _untested(self, items: Mapping[int, duplicates.Cells], source: str) -> list[int]:
        """Those that neither are a test question, in any language, nor may ask the same fact."""
        ours = dict(enumerate(items.values()))
        theirs = {-1 - at: cells for at, cells in enumerate(self._test)}
        pairs = duplicates.find(theirs | ours, ours, duplicates.POSSIBLE) if ours else []
        refused = {pair.item for pair in pairs if pair.other < 0}
        refused |= {
            at for at, cells in ours.items() if any(words(c.question) in self._tested for c in cells.values())
        }
        _tell(len(refused), f"Questions of {source} refused because the test split may ask the same")
        return [id_ for at, id_ in enumerate(items) if at not in refused]

    def _fitting(self, clips: Iterable[str]) -> set[str]:
        """A clip that was cut short would teach the model to make the rest up."""

        def fits(clip: str) -> bool:
            try:
                return audio.seconds(Path(clip)) <= self._settings.window
            except audio.TooLong:
                return False

        with ThreadPoolExecutor() as threads:
            names = list(dict.fromkeys(clips))
            fitting = {name for name, ok in zip(names, threads.map(fits, names), strict=True) if ok}
        if not fitting:
            raise Wanting(f"No clip is left that is within sqa.window, {self._settings.window} seconds.")
        _tell(len(names) - len(fitting), "Clips left out as longer than sqa.window")
        return fitting


def _tell(count: int, what: str) -> None:
    if count:
        log.warning("%s: %s.", what, f"{count:,}")
