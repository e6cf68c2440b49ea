"""What a constant reply can score, and the time to score 128,000 responses."""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.common import rows, timed
from ccfqa.evaluation.marks import f1
from ccfqa.evaluation.strict import measure
from ccfqa.languages import LANGUAGES
from ccfqa.text.words import tokens

SIZES = (1, 2, 3, 5, 8, 12, 20, 40)


def constants(answers):
    """The commonest letters, pairs of them, words and whole answers, one by one and strung together."""
    counts = [
        Counter(char for answer in answers for char in set(answer) - {" "}),
        Counter(answer[at : at + 2] for answer in answers for at in range(len(answer) - 1)),
        Counter(word for answer in answers for word in set(tokens(answer))),
        Counter(answers),
    ]
    tops = [[part for part, _ in each.most_common(max(SIZES))] for each in counts]
    singles = sorted({part for top in tops for part in top[:10]})
    return singles, sorted({gap.join(top[:size]) for top in tops for size in SIZES for gap in ("", " ")})


def best_constant(answers, language, search=True):
    """With `search`, the best is then lengthened for as long as that gains anything."""
    strict, counted = measure(language), Counter(answers)

    def scored(reply):
        return sum(strict([answer], reply) * count for answer, count in counted.items()) / len(answers), reply

    singles, strings = constants(answers)
    best = max(map(scored, singles + strings))
    while search and (longer := max(scored(f"{best[1]} {part}") for part in singles))[0] > best[0]:
        best = longer
    return best


def responses(items):
    """A third right, and no two wrong ones alike."""
    rng = random.Random(0)
    for item in items:
        for src, tgt, spoken in ((s, t, m) for s in LANGUAGES for t in LANGUAGES for m in (False, True)):
            right = rng.random() < 0.3 + 0.2 * (src == "eng") - 0.1 * spoken
            wrong = " ".join(str(rng.choice(items)[tgt]["answer"]) for _ in range(2))
            yield {
                "id": item["index"], "src_lang": src, "tgt_lang": tgt, "src_q": item[src]["question"],
                "src_audio": item[src]["audio"] if spoken else None, "tgt_a": item[tgt]["answer"],
                "lang_a": item[tgt]["answer"] if right else wrong, "acc": "yes" if right else "no",
                "label": item["label"], "seconds": rng.uniform(2, 12),
            }  # fmt: skip


def main():
    items = rows("ccfqa/test.jsonl")
    for code, language in LANGUAGES.items():
        answers = [str(item[code]["answer"]) for item in items]
        theirs = max(mean(f1(answer, reply) for answer in answers) for reply in constants(answers)[1])
        strict, reply = best_constant(answers, language)
        print(f"{code}: the best constant reply has f1 {theirs:.1f}, and strict_f1 {strict:.2f} (“{reply}”)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "responses.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in responses(items)))
        seconds, megabytes = timed("score", path, "--json")
        print(f"score: 128,000 responses in {seconds:.1f} s and {megabytes:.0f} MB")
