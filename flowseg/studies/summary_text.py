"""A study's summary as text, for the terminal and for LaTeX."""

import math
from typing import Any

from flowseg.studies.findings import Findings

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "[": "{[}",
}


def number(value: float, sign: str = "") -> str:
    return "n/a" if math.isnan(value) else f"{value:{sign}.{3 if abs(value) < 10 else 1}f}"


def interval(row: dict[str, Any], name: str) -> str:
    mean, low, high = (number(row[f"{name}_{part}"], "+") for part in ("difference", "low", "high"))
    return "" if row["variant"] == "baseline" else f"{mean} [{low}, {high}]"


def summary_cells(findings: Findings, most_scores: int | None = None) -> list[list[str]]:
    """A header and the ranking."""
    ranked = findings.study.rank_by
    others = [name for name in findings.study.columns[:-1] if name != ranked][:most_scores]
    table = [["variant", ranked, "against baseline (95%)", *others, "ms", "images"]]
    for row in findings.summary.rows():
        name = f"{row['variant']} (best)" if row["best"] else row["variant"]
        scores = [number(row[ranked]), interval(row, ranked), *(number(row[n]) for n in others)]
        time = "n/a" if math.isnan(row["seconds"]) else f"{1000 * row['seconds']:.1f}"
        images = (
            f"{row['images']} ({row['failed']} failed)" if row["failed"] else str(row["images"])
        )
        table.append([name, *scores, time, images])
    return table


def latex(findings: Findings) -> str:
    header, *rows = (
        " & ".join("".join(_LATEX.get(sign, sign) for sign in cell) for cell in cells) + r" \\"
        for cells in summary_cells(findings)
    )
    columns = "l" + "r" * (len(summary_cells(findings)[0]) - 1)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
