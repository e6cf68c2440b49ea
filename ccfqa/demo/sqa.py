"""LLM-SQA at a size that a laptop trains in minutes: a few sample questions, in synthetic voices."""

import csv
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ccfqa.demo.voice import SAMPLE
from ccfqa.errors import CcfqaError
from ccfqa.evaluation.strict import strict_f1
from ccfqa.files import json_lines, read_text, write_atomically
from ccfqa.languages import LANGUAGES, PIVOT
from ccfqa.records import Wording
from ccfqa.speech import audio, espeak
from ccfqa.sqa import require_extra
from ccfqa.workspace import Workspace

ACCENTS = {"eng": espeak.ENGLISH, "spa": ("es", "es-419"), "fra": ("fr-fr", "fr-be")}
RENDERINGS = {"eng": 16, "spa": 3, "fra": 3}
NEW_RENDERINGS = 5
SETTINGS = {
    "encoder": "tiny", "llm": "HuggingFaceTB/SmolLM2-135M-Instruct", "window": 4, "queries": 8, "width": 256,
    "layers": 2, "hidden": 1024, "speech": ["speech.jsonl"], "questions": "questions.jsonl", "clips": 600,
    "release": "benchmark", "learning_rate": 1e-3, "warmup_steps": 20, "save_steps": 50,
    "epochs": {"recognition": 4, "translation": 1, "answering": 2, "few-shot": 3},
}  # fmt: skip


def _items() -> list[dict[str, Wording]]:
    """The last is the test split's, so that there is one to refuse."""
    rows = list(csv.reader(read_text(SAMPLE / "sqa.tsv").splitlines(), delimiter="\t"))[1:]
    return [{lang: Wording(row[2 * at], row[2 * at + 1]) for at, lang in enumerate(ACCENTS)} for row in rows]


def _clip(folder: Path, text: str, lang: str, name: str) -> str:
    if not (folder / name).exists():
        write_atomically(folder / name, audio.to_wav(espeak.render(text, name, ACCENTS[lang])))
    return name


def create(root: Path) -> Workspace:
    """A demo that was stopped goes on in the same folder."""
    require_extra()
    espeak.program()
    mark = root / "benchmark/SYNTHETIC.txt"
    if root.is_file() or (root.exists() and any(root.iterdir()) and not mark.exists()):
        raise CcfqaError(f"{root} is not empty, and is not an earlier demo of LLM-SQA. Name a new folder.")
    write_atomically(mark, b"A model wrote these questions, and espeak-ng reads them.\n")
    items = _items()

    def line(index: int, lang: str, take: int) -> dict[str, object]:
        text = {code: each.question for code, each in items[index].items()}
        clip = _clip(root, text[lang], lang, f"speech/{index}-{lang}-{take}.wav")
        return {"audio": clip, "lang": lang, "text": text[lang], "translations": text}

    def row(index: int) -> dict[str, object]:
        cells = {
            lang: {
                "audio": _clip(mark.parent, question, lang, f"{lang}/{index}.wav"),
                "question": question,
                "answer": answer,
            }
            for lang, question, answer in (
                (lang, each.question, each.answer) for lang, each in items[index].items()
            )
        }
        return {"index": index, "synthetic": True, **cells}

    takes = [
        (at, lang, take) for at in range(len(items)) for lang, n in RENDERINGS.items() for take in range(n)
    ]
    with ThreadPoolExecutor() as threads:
        write_atomically(root / "speech.jsonl", json_lines(threads.map(lambda each: line(*each), takes)))
        *valid, test = threads.map(row, range(len(items)))
    write_atomically(root / "questions.jsonl", json_lines(item[PIVOT] for item in items))
    write_atomically(mark.with_name("valid.jsonl"), json_lines(valid))
    write_atomically(mark.with_name("test.jsonl"), json_lines([test]))
    return Workspace.create(root, benchmark={"languages": list(ACCENTS)}, sqa=SETTINGS)


def examine(workspace: Workspace) -> tuple[float, float, Path]:
    """The accuracy on new renderings, the same with the audio shuffled, and one such clip."""
    from ccfqa.sqa.answerer import LlmSqa

    asked = [item[PIVOT] for item in _items()[:-1]] * NEW_RENDERINGS
    root = workspace.root
    clips = [root / _clip(root, each.question, PIVOT, f"new/{at}.wav") for at, each in enumerate(asked)]
    model = LlmSqa(root / workspace.settings.sqa.out)

    def accuracy(clips: list[Path]) -> float:
        replies = [
            reply for at in range(0, len(clips), 24) for reply in model.reply(clips[at : at + 24], PIVOT)
        ]
        pairs = zip(asked, replies, strict=True)
        return sum(strict_f1([each.answer], r.answer, LANGUAGES[PIVOT]) == 100 for each, r in pairs) / len(
            asked
        )

    return accuracy(clips), accuracy(random.Random(0).sample(clips, len(clips))), clips[0]
