"""A finished build of any size, written straight into a ledger: the published text, and noise for clips."""

import hashlib
import random
import time

import numpy as np

from benchmarks.common import rows
from ccfqa.languages import LANGUAGES
from ccfqa.ledger import facts
from ccfqa.records import Candidate, Difference, Evidence, Fault, Recognised, Wording
from tests.builders import Bench, wav
from tests.openai_double import code

DAYS = 20


def finished(root, items, seconds=(2, 8), unrecorded=0):
    """`unrecorded` items are approved and still wait for their takes."""
    published = rows("ccfqa/test.jsonl") + rows("ccfqa/valid.jsonl")
    sizes = {"languages": list(LANGUAGES), "spoken": list(LANGUAGES), "test": items * 5 // 9}
    bench = Bench(root, benchmark=sizes | {"valid": items - sizes["test"]})
    speakers = {
        lang: [bench.join(lang=lang, gender=each) for each in ("female", "male")] for lang in LANGUAGES
    }
    for name in (name for pair in speakers.values() for name in pair):
        (root / "recordings" / name).mkdir()
    add, rng, asked = bench.build.ledger.add, random.Random(0), set()
    noise = np.random.default_rng(0).normal(0, 0.05, 20 * 16000)

    def record(item, lang, question, at):
        speaker, length = speakers[lang][item % 2], round(rng.uniform(*seconds), 2)
        clip, path = wav(noise[item % 16000 :][: int(length * 16000)]), f"{speaker}/{item}.wav"
        (root / "recordings" / path).write_bytes(clip)
        common = {"item": item, "at": at, "path": path, "sha256": hashlib.sha256(clip).hexdigest()}
        word, off = question.split()[-1][:4], rng.random() < 0.2
        heard = Recognised(
            question.replace(word, word[::-1]), (Difference(word, word[::-1], 1, -9, 0, 5),), 1
        )
        heard = heard if off else Recognised(question)
        for fault in [Fault.NOISY] * (rng.random() < 0.08) + [None]:
            take = add(facts.Take(lang=lang, script=question, speaker=speaker, **common))
            evidence = Evidence(fault, heard, 0.2 * off, 0.1 * off, 0.1 * off, 40, length, rng.gauss(-26, 2))
            add(facts.Hearing(take=take.id, model="large-v3", evidence=evidence, **common))

    with bench.build.ledger.transaction():
        for n in range(items):
            row, at = published[n % len(published)], time.time() - DAYS * 86400 * (1 - n / items)
            cells = {lang: Wording(row[lang]["question"], str(row[lang]["answer"])) for lang in LANGUAGES}
            if (same := "".join(filter(str.isalnum, cells["eng"].question.lower()))) in asked:
                cells["eng"] = Wording(f"{cells['eng'].question} {code(str(n))}", cells["eng"].answer)
            asked.add(same)
            source = Candidate(
                str(n), "eng", cells["eng"].question, cells["eng"].answer, (), cells, None, row["source"]
            )
            drawn = add(
                facts.Screening(key=str(n), source="published.jsonl", format="ccfqa", candidate=source)
            )
            item = add(facts.Item(screening=drawn.id, category=row["label"])).id
            for lang, wording in cells.items():
                text = add(facts.Text(item=item, lang=lang, wording=wording, origin="source")).id
                add(facts.Check(item=item, text=text))
                said = {
                    "item": item,
                    "at": at,
                    "round": 0,
                    "lang": lang,
                    "text": text,
                    "person": f"reviewer-{lang}-1",
                }
                add(facts.Decision(answer=f"{text}@1", queue=f"recheck:{lang}", choice="accept", **said))
                add(facts.Assignment(item=item, lang=lang, speaker=speakers[lang][item % 2], at=at))
                if n < items - unrecorded:
                    record(item, lang, wording.question, at)
                    queue = f"record:{speakers[lang][item % 2]}"
                    add(facts.Decision(answer=f"{text}@2", queue=queue, choice="submit", **said))
    return bench
