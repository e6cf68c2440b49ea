"""The gate on human voices, beside the paper's rule.

`python -m benchmarks.gate MODEL` also renews that model's shipped calibration.
"""

import sys
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from benchmarks.common import reference, rows, share
from ccfqa.files import digest
from ccfqa.languages import LANGUAGES
from ccfqa.records import Fault
from ccfqa.settings import Speech
from ccfqa.speech import audio, calibration, weights
from ccfqa.speech.fitting import Example, fit
from ccfqa.speech.gate import Reading, hear
from ccfqa.speech.recognizer import Recognizer
from ccfqa.speech.refine import refine
from ccfqa.speech.verdict import Judge
from tests.builders import wav

TURBO = "large-v3-turbo"
FOLDS = 10


def reading(row):
    return Reading(reference(f"speech/{row['audio']}").read_bytes(), row["text"], LANGUAGES[row["lang"]])


def evidence_on(lines, recognizer):
    """A clip comes twice, with two scripts. Its encoding knows of neither, so the second time is spared."""
    encode, last = recognizer.network.encode, {}

    def encode_once(clips, window):
        if (key := (clips[0].tobytes(), window)) not in last:
            last.clear()
            last[key] = encode(clips, window)
        return last[key]

    recognizer.network.encode = encode_once
    found = [hear([reading(line)], recognizer)[0].evidence for line in lines]
    del recognizer.network.encode
    return found


def cross_validated(lines, evidence, model):
    """Each clip is judged by a calibration, thresholds included, that was fitted without it."""
    folds = [int(digest(line["audio"]), 16) % FOLDS for line in lines]
    examples = [Example(each, bool(line["misread"])) for line, each in zip(lines, evidence, strict=True)]
    judges = [
        Judge(
            Speech(),
            {
                model: fit(
                    [e for e, at in zip(examples, folds, strict=True) if at != fold and not e.evidence.fault]
                )
            },
        )
        for fold in range(FOLDS)
    ]
    verdicts = [judges[fold](each, model) for fold, each in zip(folds, evidence, strict=True)]
    return verdicts, fit([each for each in examples if not each.evidence.fault])


def table(lines, ours, papers):
    heads = ["misreadings not passed", "good readings not passed", "paper: misreadings", "paper: good"]
    print(" " * 5 + "".join(f"{head:30}" for head in heads))
    for lang in [*sorted({line["lang"] for line in lines}), "all"]:
        columns = [
            share(
                v != "pass"
                for line, (v, _) in zip(lines, verdicts, strict=True)
                if lang in (line["lang"], "all") and bool(line["misread"]) == misread
            )
            for verdicts in (ours, papers)
            for misread in (True, False)
        ]
        print(f"{lang:5}" + "".join(f"{column:30}" for column in columns))
    for misread in (False, True):
        said = Counter(
            f"{v} {fault or ''}".strip()
            for line, (v, fault) in zip(lines, ours, strict=True)
            if bool(line["misread"]) == misread
        )
        print("misreadings:" if misread else "good readings:", dict(said.most_common()))


def gross_faults(good, recognizer, judge, model):
    """Made from every 15th good reading."""
    made = {Fault.REPEATED: [], Fault.OTHER_SENTENCE: [], Fault.OTHER_LANGUAGE: []}
    for at in range(0, len(good) - 1, 15):
        own, foreign = reading(good[at]), reading(good[(at + 120) % len(good)])
        once = refine(audio.decode(own.content).samples).samples
        made[Fault.REPEATED].append(replace(own, content=wav(np.r_[once, once])))
        made[Fault.OTHER_SENTENCE].append(replace(own, script=good[at + 1]["text"]))
        made[Fault.OTHER_LANGUAGE].append(replace(own, content=foreign.content))
    for fault, readings in made.items():
        verdicts = [judge(each.evidence, model) for each in hear(readings, recognizer)]
        stopped, named = share(v != "pass" for v, _ in verdicts), share(f == fault for _, f in verdicts)
        print(f"{fault:15} not passed {stopped}, so named {named}")


def main(model=TURBO):
    known = weights.languages(model, Path())
    lines = [line for line in rows("speech/readings.jsonl") if LANGUAGES[line["lang"]].whisper in known]
    recognizer = Recognizer(model, Path())
    evidence = evidence_on(lines, recognizer)
    ours, fitted = cross_validated(lines, evidence, model)
    print(f"{model}, cross-validated in {FOLDS} folds by clip")
    table(lines, ours, [Judge(Speech(rule="threshold"))(each, model) for each in evidence])
    if __name__ == "__main__":
        path = Path(calibration.__file__).with_name("calibrations.json")
        path.write_bytes(
            msgspec.json.format(msgspec.json.encode(calibration.shipped() | {model: fitted})) + b"\n"
        )
    if model == TURBO:
        gross_faults(
            [line for line in lines if not line["misread"]],
            recognizer,
            Judge(Speech(), {model: fitted}),
            model,
        )


if __name__ == "__main__":
    main(sys.argv[1])
