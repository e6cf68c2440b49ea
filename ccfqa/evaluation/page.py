"""Scores as a page in the report's style."""

from pathlib import Path

from ccfqa.evaluation import tables
from ccfqa.evaluation.scores import Line, Scores
from ccfqa.report import page
from ccfqa.report.page import AMBER, BLUE, GREEN, RED, Chart, labels

COLORS = {"qa": BLUE, "xqa": GREEN, "sqa": AMBER, "xsqa": RED}


def write(out: Path, scores: Scores, name: str) -> Path:
    *_, lead = shown = tables.measures(scores)
    maps = {
        f"{modality}-{measure}": (f"{tables.NAMES[measure]}, asked as {modality}", _heat_map(lines, measure))
        for measure in reversed(shown)
        for modality in ("text", "speech")
        if (lines := [line for line in scores.pairs if line["modality"] == modality])
    }
    radar = {"radar": _radar(scores.categories, lead)} if scores.categories else {}
    return page.write(
        out,
        "scores.html",
        name=name,
        note=tables.note(scores),
        lead=tables.NAMES[lead],
        figures={
            f"{line['task'].upper()} {tables.NAMES[lead]}": line[lead]
            for line in scores.tasks
            if line[lead] is not None
        },
        tables=list(tables.tables(scores)),
        captions={key: caption for key, (caption, _) in maps.items()},
        charts={key: chart for key, (_, chart) in maps.items()} | radar,
    )


def _heat_map(lines: list[Line], measure: str) -> Chart:
    trace = {
        "type": "heatmap", "x": labels([line["tgt_lang"] for line in lines]),
        "y": labels([line["src_lang"] for line in lines]), "z": [line[measure] for line in lines], "zmin": 0,
        "zmax": 100, "colorscale": [[0, "#f3a08c"], [0.5, "#fdf6d8"], [1, "#6fc3a0"]], "showscale": False,
        "texttemplate": "%{z:.1f}", "xgap": 2, "ygap": 2, "hovertemplate": "%{y} → %{x}: %{z}<extra></extra>",
    }  # fmt: skip
    axis = {"type": "category", "showgrid": False, "ticks": ""}
    layout = {
        "height": 100 + 32 * len(set(trace["y"])),  # type: ignore[call-overload]
        "xaxis": axis | {"title": {"text": "answer language"}},
        "margin": {"b": 60},
        "yaxis": axis | {"title": {"text": "question language", "standoff": 20}, "autorange": "reversed"},
    }
    return {"data": [trace], "layout": layout}


def _radar(lines: list[Line], measure: str) -> Chart:
    traces = []
    for task, color in COLORS.items():
        if own := [line for line in lines if line["task"] == task]:
            ring = [*own, own[0]]
            points = {
                "theta": labels([line["label"] for line in ring]),
                "r": [line[measure] for line in ring],
            }
            traces.append({"type": "scatterpolar", "name": task.upper(), "line": {"color": color}, **points})
    polar = {"radialaxis": {"rangemode": "tozero", "showline": False}, "angularaxis": {"type": "category"}}
    layout = {
        "height": 560,
        "polar": polar,
        "margin": {"t": 50, "b": 40, "l": 80, "r": 80},
        "showlegend": True,
    }
    return {"data": traces, "layout": layout}
