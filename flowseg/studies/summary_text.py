"""A study's summary as text, for the terminal and for LaTeX."""

import math
from typing import Any

from flowseg.studies.findings import Findings
from flowseg.values import Table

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


def p_value(row: dict[str, Any], name: str) -> str:
    p = math.nan if row["variant"] == "baseline" else row[f"{name}_p_holm"]
    return "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def _marked(row: dict[str, Any], name: str) -> str:
    return number(row[name]) + ("*" if row[f"{name}_p_holm"] < 0.05 else "")


def summary_cells(findings: Findings, most_scores: int | None = None) -> list[list[str]]:
    """A header and the ranking."""
    ranked = findings.study.rank_by
    others = [name for name in findings.study.columns[:-1] if name != ranked][:most_scores]
    table = [["variant", ranked, "against baseline (95%)", "p (Holm)", *others, "ms", "images"]]
    for row in findings.summary.rows():
        name = f"{row['variant']} (best)" if row["best"] else row["variant"]
        scores = [_marked(row, ranked), interval(row, ranked), p_value(row, ranked)]
        scores += [_marked(row, other) for other in others]
        time = "n/a" if math.isnan(row["seconds"]) else f"{1000 * row['seconds']:.1f}"
        images = (
            f"{row['images']} ({row['failed']} failed)" if row["failed"] else str(row["images"])
        )
        table.append([name, *scores, time, images])
    if findings.study.best_level:
        levels = (
            f"{level:g}" if isinstance(level, float) else str(level)
            for level in findings.summary["level"].tolist()
        )
        for cells, level in zip(table, [*findings.study.best_level.of, *levels]):
            cells.insert(1, level.replace("nan", ""))
    return table


def berkeley_cells(table: Table) -> list[list[str]]:
    names = [name for name in table.columns if name != "variant"]
    titles = [name.replace("_", " ").upper().replace("COVERING", "covering") for name in names[:-1]]
    rows = ([row["variant"], *(number(row[name]) for name in names)] for row in table.rows())
    return [["variant", *titles, "AP"], *rows]


def latex(findings: Findings) -> str:
    note = "* differs from the baseline: paired test, $p < 0.05$ after Holm's correction"
    tables = [_tabular(summary_cells(findings), note)]
    if findings.berkeley:
        tables.append(_tabular(berkeley_cells(findings.berkeley)))
    return "\n".join(tables)


def _tabular(table: list[list[str]], note: str = "") -> str:
    header, *rows = (
        " & ".join("".join(_LATEX.get(sign, sign) for sign in cell) for cell in cells) + r" \\"
        for cells in table
    )
    columns = "l" + "r" * (len(table[0]) - 1)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    if note:
        lines.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\footnotesize {note}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""])
