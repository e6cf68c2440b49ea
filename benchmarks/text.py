"""`ccfqa audit` and `ccfqa screen` against model-labelled defects, with no LLM."""

import time

from benchmarks.common import ccfqa_json, reference, rows, share
from ccfqa.records import Wording
from ccfqa.text import duplicates

MECHANICAL = {"float-integer", "inverted-name", "stray-whitespace", "broken-character", "wrong-script"}
JUDGED = {"untranslated", "truncated", "not-a-question", "answer-in-question"}
LANGUAGES = ["cmn", "eng", "fra", "jpn", "kor", "rus", "spa", "yue"]


def main():
    started = time.perf_counter()
    found = ccfqa_json("audit", reference("ccfqa/test.jsonl"), reference("ccfqa/valid.jsonl"))
    print(f"audit of 1,800 items: {time.perf_counter() - started:.1f} s, {len(found)} findings")

    flagged = {
        (line["index"], lang)
        for line in found
        for lang in (LANGUAGES if line["lang"] == "*" else [line["lang"]])
        if line["kind"] != "duplicate"
    }
    labels = rows("labels/text_defects.jsonl")
    for name, kinds in [("mechanical defects flagged", MECHANICAL), ("judged defects flagged", JUDGED)]:
        cells = {(row["index"], d["lang"]) for row in labels for d in row["defects"] if d["kind"] in kinds}
        print(f"{name:34}{share(cell in flagged for cell in cells)}")
    clean = [(row["index"], lang) for row in labels if not row["defects"] for lang in LANGUAGES]
    print(f"{'cells of clean items flagged':34}{share(cell in flagged for cell in clean)}")

    # A pair with no label counts against precision.
    valid = {row["index"] for row in rows("ccfqa/valid.jsonl")}
    pairs = {frozenset((line["index"], line["other"])) for line in found if line["kind"] == "duplicate"}
    same = {
        frozenset((row["a"], row["b"])) for row in rows("labels/duplicate_pairs.jsonl") if row["duplicate"]
    }
    print(f"{'duplicate pairs found':34}{share(pair in pairs for pair in same)}")
    print(f"{'precision of those reported':34}{share(pair in same for pair in pairs if pair <= valid)}")

    english = {
        row["index"]: {"eng": Wording(row["eng"]["question"], row["eng"]["answer"])}
        for row in rows("ccfqa/valid.jsonl")
    }
    shown = {frozenset(pair[:2]) for pair in duplicates.find(english, english, duplicates.POSSIBLE)}
    print(
        f"{'shown in a build, by English alone':34}{share(pair in shown for pair in same)} among {len(shown)}"
    )

    verdicts = {line["id"]: line["verdict"] for line in ccfqa_json("screen", reference("mkqa/dev_en.jsonl"))}
    for label in ("time-dependent", "keep"):
        ids = [row["id"] for row in rows("labels/selection.jsonl") if row["verdict"] == label]
        print(f"{f'screen drops of {label}':34}{share(verdicts[id_] != 'keep' for id_ in ids)}")
