"""A study's output folder, which belongs to one study."""

import csv
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from flowseg.base.paths import seen_from
from flowseg.compose.score_nodes import takes
from flowseg.errors import InputError, UsageError
from flowseg.files.file import File
from flowseg.files.ownership import Owner, Stage, point_out
from flowseg.files.writing import json_file, table_file
from flowseg.graph.caching import libraries
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.language.serialising import as_data
from flowseg.jobs.cases import Case, Cases, digest_of
from flowseg.jobs.listing import holds_any_in_memory
from flowseg.jobs.sources import Sources
from flowseg.studies.factors import label_of
from flowseg.studies.findings import Findings
from flowseg.studies.report import report
from flowseg.studies.study import Study
from flowseg.studies.study_file import FORMAT
from flowseg.studies.summary_text import latex
from flowseg.values import Curves

RECORD, ROWS, REPORT = "study.json", "results.csv", "report.html"
_FILES = (RECORD, ROWS, "summary.csv", "summary.tex", "best.yaml", REPORT)
_TRIALS, _BERKELEY = "trials.csv", "berkeley.csv"


class StudyFolder(Owner):
    def __init__(self, folder: Path, study: Study, sets: Mapping[str, Cases]) -> None:
        super().__init__(folder, "study", study.files)
        self.study, self.sets = study, sets

    def _earlier(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads((self.folder / RECORD).read_bytes())
            if "flowseg" in record["versions"] and record["variants"]:
                return dict(record)
        return {}

    def finished_without_digest(self, name: str) -> float | None:
        """The report is written last."""
        if name not in _FILES or not self._earlier():
            return None
        last = REPORT if (self.folder / REPORT).exists() else RECORD
        return (self.folder / last).stat().st_mtime

    def _has_results(self, record: dict[str, Any]) -> bool:
        return bool(record) and (self.folder / ROWS).exists() and record.get("measured") != 0

    @property
    def _own_files(self) -> list[str]:
        """Those that every study has, and the others that were written here."""
        return [*_FILES, *(name for name in (_TRIALS, _BERKELEY) if name in self.written())]

    def claim(self) -> None:
        """Raise UsageError unless the folder is free for this study."""
        has_curves = any(takes(scorer, Curves) for scorer in self.study.scorers)
        self.check(
            [*self._own_files, *[_TRIALS] * bool(self.study.search), *[_BERKELEY] * has_curves]
        )
        earlier, now = self._earlier(), json.loads(json_file(self._identity))
        if earlier:  # a study that lacks these keys has none of them
            earlier = dict.fromkeys(("search", "best_level", "objective")) | earlier
        for name, then in earlier.get("data", {}).items():
            present = now["data"].get(name, {})
            for pictures in ("images", "arrays"):  # which may grow
                if pictures in then and set(then[pictures]) <= set(present.get(pictures, ())):
                    then[pictures] = present.get(pictures)
        differences = [key for key in now if earlier.get(key, now[key]) != now[key]]
        if differences and self._has_results(earlier):
            raise UsageError(
                f"{self.folder} holds another study, which differs in its {differences[0]}. "
                "Write elsewhere, or delete it."
            )

    @cached_property
    def _identity(self) -> dict[str, Any]:
        """What is compared with what, on which data, and by which measures."""
        study = self.study
        return {
            "variants": {each.name: as_data(each.pipeline.spec) for each in study.variants},
            "data": {name: self._described(name) for name in study.data},
            "inputs": {name: self._relative(path) for name, path in study.inputs.items()},
            "scores": {each.name: [each.node.name, each.settings] for each in study.scorers},
            "rank_by": study.rank_by,
            "repeats": study.repeats,
            "ignore": study.reading.ignore,
            "search": self._search,
            "best_level": study.file.best_level,
            "objective": study.file.objective,
        }

    @property
    def _search(self) -> dict[str, Any] | None:
        file = self.study.file
        ranges = {name: label_of(given) for name, given in file.search.items()}
        how = {"trials": file.trials, "sampler": file.sampler, "seed": file.seed}
        return {"ranges": ranges} | how if ranges else None

    @property
    def shared_pictures(self) -> int:
        """How many are both reported and chosen on, by their content."""
        if "choose" not in self.sets or not all(
            isinstance(each, Sources) for each in self.sets.values()
        ):
            return 0
        digests: list[set[str]] = [set(), set()]
        for found, cases in zip(digests, self.sets.values()):
            for case in cases:
                with suppress(InputError):  # it is reported when it runs
                    found.add(case.described(case.port)["sha256"])
        return len(digests[0] & digests[1])

    def _described(self, name: str) -> dict[str, Any]:
        """Files are known by their paths, and what is in memory by its content."""
        data, cases = self.study.data[name], self.sets[name]
        described = {
            "images": [self._relative(each) for each in data.images if isinstance(each, Path)],
            "truth": self._relative(data.truth),
            "scenes": data.scenes,
            "page": self.study.reading.page,
        }
        partners = [data.truth, *self.study.inputs.values()]
        are_paths = all(each is None or isinstance(each, Path) for each in partners)
        if data.images and (holds_any_in_memory(data.images) or not are_paths):
            described["arrays"] = [self._digest_of(case) for case in cases]
        return described

    def _digest_of(self, case: Case) -> str:
        parts = case.given.values()
        files = (self._relative(Path(each.path)) for each in case.files.values())
        return digest_json(
            [*files, *(digest_of(each) for each in parts if not isinstance(each, File))]
        )

    def _relative(self, given: Any) -> str | None:
        return seen_from(self.folder.resolve(), given) if isinstance(given, Path) else None

    def save(self, stage: Stage, findings: Findings) -> None:
        """Put the findings in place, beside the rows that are staged already."""
        earlier = self._earlier()
        measured = sum(each.failed.size for each in findings.sets.values()) - findings.failures
        if self._has_results(earlier) and not measured:
            errors = [error for each in findings.sets.values() for error in each.errors][:3]
            kept = f"Nothing could be measured. The earlier results in {self.folder} stay."
            raise InputError("\n".join([*errors, kept]))
        record = {
            "format": FORMAT,
            "versions": libraries.recorded_versions(),
            **self._identity,
            "inferred": self.study.notes,
            "measured": measured,
            "reading": asdict(self.study.reading),
        }
        stage.add(RECORD, [json_file(record)])
        stage.add("summary.csv", [table_file(findings.summary)])
        stage.add("summary.tex", [latex(findings).encode(errors="replace")])
        if findings.best_index is not None:
            best = findings.study.variants[findings.best_index]
            comment = f"# The best variant: {json.dumps(best.name)}\n"
            stage.add("best.yaml", [(comment + best.pipeline.to_yaml()).encode(errors="replace")])
        if findings.berkeley:
            stage.add(_BERKELEY, [table_file(findings.berkeley)])
        if findings.history:
            stage.add(_TRIALS, [table_file(findings.history.table(self.study.columns))])
        stage.add(REPORT, report(findings))
        if self._has_results(earlier) and not self._is_superseded(earlier, record, stage):
            point_out(self.set_aside(self._own_files))
        stage.commit(stale=self._own_files)

    def _is_superseded(self, earlier: dict[str, Any], now: dict[str, Any], stage: Stage) -> bool:
        """Whether the earlier files are surely unchanged, and all in them is measured again."""
        is_read_alike = earlier.get("reading") == json.loads(json_file(now["reading"]))
        if not (self.written() and is_read_alike):
            return False
        return _measured(self.folder / ROWS) <= _measured(stage.paths[ROWS])


def _measured(results: Path) -> Counter[tuple[str, str]]:
    """How many variants were scored on each image."""
    with results.open(encoding="utf-8-sig", newline="") as file:
        done = (row for row in csv.DictReader(file) if row["status"] == "done")
        return Counter((row["set"], Path(row["image"]).name) for row in done)
