"""Scoring some variants of a study on one of its sets, without writing anything."""

from collections.abc import Sequence

from flowseg.files.journal import Journal
from flowseg.jobs.cases import Cases
from flowseg.jobs.job import Done
from flowseg.jobs.runner import Runner
from flowseg.pipeline import Pipeline
from flowseg.studies.findings import Measurements
from flowseg.studies.image_job import StudyJob
from flowseg.studies.image_results import ImageResult, VariantResult
from flowseg.studies.study import Study


def result_of(done: Done[ImageResult], variants: int) -> ImageResult:
    if done.error:
        return ImageResult([VariantResult.of_error(str(done.error))] * variants)
    return done.product or ImageResult.of_entry(done.entry)


def measured(
    study: Study,
    pipelines: Sequence[Pipeline],
    cases: Cases,
    runner: Runner,
    description: str,
    journal: Journal | None = None,
    lasting: Sequence[Pipeline] | None = None,
) -> Measurements:
    """Only the stages that one of the `lasting` pipelines has are cached, if those are given."""
    has_truth = study.data["report"].has_truth
    job = StudyJob(pipelines, study.repeats, study.scorers, has_truth, ranked=None, lasting=lasting)
    found = Measurements(len(study.columns), len(pipelines), len(cases))
    with runner.run(job, cases, description, journal) as results:
        for index, done in enumerate(results):
            found.add(index, done.case.name, result_of(done, len(pipelines)))
    return found
