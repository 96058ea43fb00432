"""Berkeley's benchmark on val, and what tuning costs and wins back."""

import tempfile
from pathlib import Path

import flowseg
from benchmarks.measuring import ms, print_table, timed, val_paths
from flowseg.studies.summary_text import berkeley_cells, number


def _set(data: Path, name: str) -> dict[str, Path]:
    return {"images": data / "bsds500/images" / name, "truth": data / "bsds500/groundTruth" / name}


def berkeley(data: Path) -> None:
    val, rows = _set(data, "val"), []
    for name in ("regions-learned", "regions"):
        with tempfile.TemporaryDirectory() as folder:
            study = {"pipeline": name, "scores": ["ois_covering"]}
            found = flowseg.ablate(study, folder, **val, cache=False)
        header, (_, *scores) = berkeley_cells(found.berkeley)
        rows.append([f"`{name}`", *scores])
    reference = flowseg.score(data / "bsds500/reference", val["truth"], levels=1).overall
    at_one_level = [
        number(value) if name.startswith("ods") else "" for name, value in reference.items()
    ]
    print_table(
        ["Method", *header[1:]],
        [*rows, ["gPb-owt-ucm, cut at 0.2", *at_one_level]],
    )


def tuning(data: Path) -> None:
    spoilt = flowseg.load("regions").edit(set={"merge.size": 0.05, "cut.level": 0.6})
    study = {"pipeline": spoilt, "search": {"merge.size": "auto", "cut.level": "auto"}}
    study |= {"objective": "covering", "trials": 60, "choose_on": _set(data, "train")}
    with tempfile.TemporaryDirectory() as folder:
        found = flowseg.tune(study | _set(data, "val"), f"{folder}/out", cache=f"{folder}/cache")
        coverings = {row["variant"]: number(row["covering"]) for row in found.summary.rows()}

        # A trial's cost is what 50 more add, in one process and from an empty cache.
        few = {"images": val_paths(data)[:20], "truth": _set(data, "val")["truth"]}

        def searching(trials: int) -> float:
            short = study | few | {"choose_on": few, "trials": trials}
            out = f"{folder}/{trials}"
            return timed(lambda: flowseg.tune(short, out, cache=f"{out}-cache", jobs=1))

        searching(1)
        trial = (searching(60) - searching(10)) / 50 / 20
    run = timed(lambda: flowseg.evaluate(spoilt, *few.values(), scores="covering", jobs=1)) / 20
    header = ["covering, spoilt", "tuned", "ms a picture for a trial", "for a full run", "ratio"]
    print_table(
        header,
        [[coverings["baseline"], coverings.get("tuned"), ms(trial), ms(run), f"{trial / run:.2f}"]],
    )
