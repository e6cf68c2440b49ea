"""The overview's charts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf
from statistics import median

from ccfqa.categories import apportion
from ccfqa.ledger.about import About
from ccfqa.release.provenance import Clip, Record
from ccfqa.release.summary import Voice
from ccfqa.report.page import AMBER, BLUE, GREEN, GREY, RED, Chart, bar_chart, bars

STAGES = {
    "done": (GREEN, ["done"]),
    "with a listener": ("#8cc7a8", ["listen"]),
    "at the gate": ("#67b7d1", ["gate"]),
    "to record": (BLUE, ["record"]),
    "to recheck": (AMBER, ["recheck", "back"]),
    "to translate or check": ("#b58ad1", ["translate", "check"]),
    "waiting its turn": (GREY, ["wait"]),
}
ENOUGH_TAKES = 5
# How far a speaker may lie below the others' median, in points of pass rate and in decibels.
PASS_MARGIN = 25
LOUDNESS_MARGIN = 10


def of_overview(
    about: About,
    target: int,
    steps: Mapping[tuple[str, str], int],
    records: Sequence[Record],
    clips: Sequence[Clip],
    voices: Sequence[Voice],
) -> dict[str, Chart]:
    found = {
        "progress": _progress(about, target, steps),
        "funnel": _funnel(about.funnel),
        "categories": _categories(about, records, target),
    }
    if voices:
        doubtful = doubts(voices)
        colors = [RED if voice.speaker in doubtful else BLUE for voice in voices]
        takes = [f"{voice.passed:.0f}% of {voice.takes:,}" for voice in voices]
        passed = bars({v.speaker: v.passed for v in voices}, color=colors, text=takes, hoverinfo="y+text")
        found["passed"] = bar_chart([passed], {"range": [0, 100], "ticksuffix": "%"}) | {"filters": "speaker"}
        levels = bars(
            {v.speaker: v.loudness for v in voices}, type="scatter", mode="markers", hoverinfo="x+y"
        )
        levels["marker"] = {"color": colors, "size": 11}
        found["loudness"] = bar_chart([levels], {"range": [-72, -5], "ticksuffix": " LUFS"}) | {
            "filters": "speaker"
        }
    if clips:
        found["durations"] = _histogram([clip.seconds for clip in clips], 0.5, " s")
        found["errors"] = _histogram([min(100 * c.cer, 99) for c in clips if c.cer is not None], 5, "%")
    return found


def doubts(voices: Sequence[Voice]) -> dict[str, str]:
    """The speakers to talk to today, and why."""
    heard = [voice for voice in voices if voice.takes >= ENOUGH_TAKES]
    found = {}
    for voice in heard:
        others = [other for other in heard if other is not voice] or [voice]
        usual_rate = median(other.passed for other in others)
        usual_level = median([other.loudness for other in others if other.loudness is not None] or [-inf])
        reasons = []
        if voice.passed < max(50, usual_rate - PASS_MARGIN):
            mostly = "".join(f", mostly “{fault}”" for fault, _ in voice.faults.most_common(1))
            reasons.append(f"only {voice.passed:.0f}% of takes pass{mostly}")
        if voice.loudness is not None and voice.loudness < usual_level - LOUDNESS_MARGIN:
            reasons.append(f"{usual_level - voice.loudness:.0f} dB quieter than the others")
        if reasons:
            found[voice.speaker] = "; ".join(reasons)
    return found


def _progress(about: About, target: int, steps: Mapping[tuple[str, str], int]) -> Chart:
    traces = []
    for name, (color, members) in STAGES.items():
        counts = {code: sum(steps.get((code, step), 0) for step in members) for code in about.languages}
        if any(counts.values()):
            traces.append(
                bars(
                    counts,
                    name,
                    color,
                    texttemplate="%{x:,}",
                    textposition="inside",
                    textangle=0,
                    insidetextanchor="middle",
                )
            )
    most = max(
        target, *(sum(n for (lang, _), n in steps.items() if lang == code) for code in about.languages)
    )
    goal = {
        "type": "line",
        "x0": target,
        "x1": target,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"dash": "dot"},
    }
    uniform = {"minsize": 10, "mode": "hide"}
    chart = bar_chart(
        traces, {"range": [0, most * 1.01]}, shapes=[goal], showlegend=True, uniformtext=uniform
    )
    return chart | {"filters": "lang"}


def _funnel(rows: Mapping[str, int]) -> Chart:
    colors = [
        GREEN if name == "in use" else GREY if name in ("not needed", "in reserve") else AMBER
        for name in rows
    ]
    trace = bars(rows, color=colors, texttemplate="%{x:,}", textposition="outside", hoverinfo="x+y")
    # Millions of rows fail the rules for each one that is used.
    wide = bool(rows) and max(rows.values()) > 50 * min(rows.values())
    scale = {"type": "log", "dtick": 1, "title": {"text": "rows, on a log scale"}} if wide else {}
    return bar_chart([trace], scale, margin={"r": 70})


def _categories(about: About, records: Sequence[Record], target: int) -> Chart:
    quotas = apportion(target, {name: w for domain in about.domains.values() for name, w in domain.items()})
    counts = Counter(record.label or "not set yet" for record in records)
    have = {name: counts[name] for name in quotas | counts}
    marks = bars(quotas, "quota", type="scatter", mode="markers")
    marks["marker"] = {"symbol": "line-ns-open", "size": 16, "color": "#1d1d1f", "line": {"width": 2}}
    return bar_chart([bars(have, "items"), marks]) | {"filters": "label"}


def _histogram(values: Sequence[float], width: float, unit: str) -> Chart:
    counts = Counter((value // width + 0.5) * width for value in values)
    trace = {"type": "bar", "x": list(counts), "y": list(counts.values()), "width": width * 0.92}
    axes = {"xaxis": {"ticksuffix": unit, "rangemode": "tozero"}, "yaxis": {"title": {"text": "clips"}}}
    return {"data": [trace | {"marker": {"color": BLUE}}], "layout": {"height": 220, **axes}}
