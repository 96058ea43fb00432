"""report.html: one file, which needs no network and no script."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from flowseg import drawing
from flowseg.drawing.pages import render
from flowseg.graph.diagram import svg
from flowseg.studies.findings import Findings
from flowseg.studies.statistics import Difference
from flowseg.studies.summary_text import berkeley_cells, number, p_value


def report(findings: Findings) -> Iterator[bytes]:
    study, summary = findings.study, findings.summary
    name, ranks = study.rank_by, summary["rank"]
    differences = [
        Difference(*(row[f"{name}_{part}"] for part in ("difference", "low", "high", "p")))
        for row in summary.rows()
    ]
    is_ranked = ~np.isnan(ranks)
    chart = drawing.plots.quality_against_time(
        summary["seconds"][is_ranked],
        summary[name][is_ranked],
        [f"{rank:.0f}" for rank in ranks[is_ranked]],
        summary["variant"][is_ranked] == "baseline",
        name,
    )
    return render(
        "report.html",
        study=study,
        findings=findings,
        better=findings.reported.better[findings.column],
        ranking=zip(summary.rows(), differences, _bars(differences)),
        effects=list(zip(findings.effects, _bars([each.difference for each in findings.effects]))),
        chart=base64.b64encode(chart).decode(),
        graph=svg(study.variants[0].pipeline.plan(), _varied_nodes(findings)),
        gallery=list(_gallery(findings)),
        number=number,
        p_value=p_value,
        berkeley=berkeley_cells(findings.berkeley) if findings.berkeley else None,
        curves_chart=_curves_chart(findings),
        history_chart=_history_chart(findings),
    )


def _curves_chart(findings: Findings) -> str | None:
    """Of the first ten, as there are no more colours."""
    curves = {
        f"{name[:40]} (F {each.summary['ods_f']:.3f})": (
            each.by_level["recall"],
            each.by_level["precision"],
        )
        for name, each in list(findings.pooled.items())[:10]
    }
    return (
        base64.b64encode(drawing.plots.precision_against_recall(curves)).decode()
        if curves
        else None
    )


def _history_chart(findings: Findings) -> str | None:
    if findings.history is None:
        return None
    objectives = np.array([trial.objective for trial in findings.history.trials])
    return base64.b64encode(drawing.plots.search_history(objectives)).decode()


def _bars(differences: Sequence[Difference]) -> list[Any]:
    """Each difference as places from 0 to 200 on one scale, followed by the place of 0."""
    table = np.nan_to_num(np.reshape(differences, (-1, 4))[:, :3])
    low, high = table.min(initial=0), table.max(initial=0)
    places = np.column_stack([table, np.zeros(len(table))])
    return list((6 + 188 * (places - low) / (high - low or 1)).round(1).tolist())


def _varied_nodes(findings: Findings) -> set[str]:
    """The baseline's nodes that some variant swaps, sets or leaves out."""
    baseline, *others = (variant.pipeline.plan().tasks for variant in findings.study.variants)
    return {
        name
        for name, task in baseline.items()
        for other in others
        if name not in other
        or (other[name].node, other[name].settings) != (task.node, task.settings)
    }


def _gallery(findings: Findings) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    values = findings.reported.values[findings.column]
    for _, index, image, thumbnails in findings.reported.gallery:
        figures = []
        for of, jpeg in thumbnails:
            if isinstance(of, str):
                figures.append((of, "", jpeg))
            else:
                figures.append((findings.study.variants[of].name, number(values[of, index]), jpeg))
        yield image, figures
