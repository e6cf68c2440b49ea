"""The paper's tables from marked responses, with intervals, and what its ratios hide."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from msgspec import Struct
from scipy.special import stdtrit

from ccfqa.errors import Wanting
from ccfqa.evaluation.marks import MEASURES, PAIR
from ccfqa.evaluation.questions import TASKS, Task

Line = dict[str, Any]
"""Its names, `n`, `unscored`, each measure, and under `intervals` each measure's 95% interval."""

# The two tasks of each ratio in the paper's Table 5.
RATIOS: dict[str, tuple[Task, Task]] = {
    "cross_lingual_text": ("qa", "xqa"),
    "cross_lingual_speech": ("sqa", "xsqa"),
    "cross_modal_same_language": ("qa", "sqa"),
    "cross_modal_across_languages": ("xqa", "xsqa"),
}


class Scores(Struct):
    n: int
    failed: int
    """Requests with no response."""
    unjudged: int
    """Responses with no readable verdict."""
    tasks: list[Line]
    languages: list[Line]
    pairs: list[Line]
    answer_languages: list[Line]
    categories: list[Line]
    durations: list[Line]
    consistency: dict[str, float | None]
    disagreement: dict[str, Any]
    comparison: list[Line] | None = None


def score(marked: pl.DataFrame, against: pl.DataFrame | None = None) -> Scores:
    tasked = _by_task(marked)
    tasks = _lines(tasked, ["task"])
    crossed = tasked.filter(pl.col("task").is_in([task for task, (_, cross) in TASKS.items() if cross]))
    failed = marked["f1"].null_count()
    return Scores(
        n=len(marked),
        failed=failed,
        unjudged=marked["accuracy"].null_count() - failed,
        tasks=tasks,
        languages=_lines(tasked, ["task", "src_lang"]),
        pairs=_lines(marked, PAIR),
        answer_languages=_lines(crossed, ["task", "tgt_lang"]),
        categories=_lines(tasked.drop_nulls("label"), ["task", "label"], pooled=True),
        durations=_lines(tasked.drop_nulls("duration"), ["task", "duration"], pooled=True),
        consistency=consistency({line["task"]: line["accuracy"] for line in tasks}),
        disagreement=_disagreement(marked),
        comparison=None if against is None else _compare(marked, against),
    )


def consistency(accuracies: Mapping[str, float | None]) -> dict[str, float | None]:
    """The lower of two tasks' accuracies over the higher."""

    def ratio(one: float | None, other: float | None) -> float | None:
        return (
            None
            if one is None or other is None or not max(one, other)
            else round(100 * min(one, other) / max(one, other), 1)
        )

    return {name: ratio(*map(accuracies.get, tasks)) for name, tasks in RATIOS.items()}


def _by_task(marked: pl.DataFrame) -> pl.DataFrame:
    """As in the paper, a cross-lingual task is the whole matrix, its diagonal included."""
    parts, same = [], pl.col("src_lang") == pl.col("tgt_lang")
    for task, (modality, cross) in TASKS.items():
        part = marked.filter(pl.col("modality") == modality)
        part = part.filter((~same).any() if cross else same)
        parts.append(part.with_columns(task=pl.lit(task)))
    return pl.concat(parts)


def _lines(table: pl.DataFrame, by: Sequence[str], pooled: bool = False, lowest: float = 0) -> list[Line]:
    """Unless `pooled`, a figure is the mean of its language pairs' rounded means, as the authors' is."""
    strata = list(by) if pooled else list(dict.fromkeys([*by, *PAIR]))
    counted = table.group_by(by).agg(n=pl.len(), unscored=pl.col("accuracy").null_count())
    lines: dict[tuple[str, ...], Line] = {
        tuple(row[name] for name in by): row | dict.fromkeys(MEASURES) | {"intervals": {}}
        for row in counted.to_dicts()
    }
    for measure in MEASURES:
        scored = table.select(*strata, "item", value=measure).drop_nulls("value")
        means: dict[tuple[str, ...], list[float]] = {}
        # Summed in order, and rounded by Python, so that a tie falls as it does for the authors.
        for *key, mean in (
            scored.group_by(strata).agg(pl.col("value").cum_sum().last() / pl.len()).sort(strata).rows()
        ):
            means.setdefault(tuple(key[: len(by)]), []).append(round(mean, 1))
        for name, spread in _spreads(scored, by, strata).items():
            mean = sum(means[name]) / len(means[name])
            lines[name][measure] = round(mean, 1)
            if spread is not None:
                width = spread / len(means[name])
                lines[name]["intervals"][measure] = [
                    round(max(lowest, mean - width), 1),
                    round(min(100, mean + width), 1),
                ]
    order: dict[str, int] = {task: at for at, task in enumerate(TASKS)}
    return [lines[name] for name in sorted(lines, key=lambda name: (order.get(name[0], 0), name))]


def _spreads(
    scored: pl.DataFrame, by: Sequence[str], strata: Sequence[str]
) -> dict[tuple[str, ...], float | None]:
    """Half the 95% interval of the sum of the strata's means.

    An item's responses are far from independent, so its deviations are added up before they are squared.
    """
    deviation = (pl.col("value") - pl.col("value").mean().over(strata)) / pl.len().over(strata)
    by_item = scored.with_columns(value=deviation).group_by(*by, "item").agg(pl.col("value").sum())
    return {
        tuple(name): stdtrit(items - 1, 0.975).item() * math.sqrt(squares * items / (items - 1))
        if items > 1
        else None
        for *name, items, squares in by_item.group_by(by).agg(pl.len(), (pl.col("value") ** 2).sum()).rows()
    }


def _compare(ours: pl.DataFrame, theirs: pl.DataFrame) -> list[Line]:
    """Differences on the very same questions, so an item that a later release changed is left out."""
    same = ["item", *PAIR, "question", "reference"]
    both = ours.join(theirs.select(*same, *MEASURES).unique(same, keep="last"), on=same)
    if both.is_empty():
        raise Wanting("The two models have no question in common, so they cannot be compared.")
    differences = both.with_columns(pl.col(name) - pl.col(f"{name}_right") for name in MEASURES)
    return _lines(_by_task(differences), ["task"], lowest=-100)


def _disagreement(marked: pl.DataFrame) -> dict[str, Any]:
    """In percent of the items, or of the questions, that were scored both ways."""
    judged = marked["accuracy"].is_not_null().any()
    right = marked.with_columns(right=pl.col("accuracy" if judged else "strict_f1") == 100).drop_nulls(
        "right"
    )
    mixed = pl.col("right").any() & ~pl.col("right").all()

    def share(table: pl.DataFrame, within: list[str], across: str) -> float | None:
        groups = (
            table.group_by(within).agg(mixed=mixed, ways=pl.col(across).n_unique()).filter(pl.col("ways") > 1)
        )
        return _percent(groups["mixed"])

    found: dict[str, Any] = {"by": "accuracy" if judged else "strict_f1"}
    text, speech = (right.filter(pl.col("modality") == modality) for modality in ("text", "speech"))
    for name, table in [("text", text), ("speech", speech)]:
        diagonal = table.filter(pl.col("src_lang") == pl.col("tgt_lang"))
        found[f"{name}_by_question_language"] = share(diagonal, ["item"], "src_lang")
        found[f"{name}_by_answer_language"] = share(table, ["item", "src_lang"], "tgt_lang")
    both = text.join(speech, on=["item", "question", "src_lang", "tgt_lang"], suffix="_spoken")
    found["right_as_text_only"] = _percent(both["right"] & ~both["right_spoken"])
    found["right_as_speech_only"] = _percent(~both["right"] & both["right_spoken"])
    return found


def _percent(flags: pl.Series) -> float | None:
    return round(100 * float(flags.sum()) / len(flags), 1) if len(flags) else None
