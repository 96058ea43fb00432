"""The keys of a study file."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WrapValidator

from flowseg.jobs.listing import holds_any_in_memory

FORMAT = 1


def _unless_in_memory(given: Any, validate: Callable[[Any], Any]) -> Any:
    """A study that is given as a dict may hold arrays where a file has paths."""
    return given if holds_any_in_memory(given) else validate(given)


Paths = Annotated[Path | list[Path] | None, WrapValidator(_unless_in_memory)]
OnePath = Annotated[Path, WrapValidator(_unless_in_memory)]


class DataEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    images: Paths = None
    truth: OnePath | None = None
    scenes: int | None = Field(None, ge=1, le=100_000)


class StudyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pipeline: Any = None
    images: Paths = None
    truth: OnePath | None = None
    vary: dict[str, Any] = {}
    scenes: int | None = Field(None, ge=1, le=100_000)
    ignore: int | str | list[int] | None = None
    page: int | None = None
    bits: int | None = None
    band_axis: str | None = None
    mask_keeps: int | str | list[int | str] | None = None
    max_megapixels: float | None = None
    inputs: dict[str, OnePath] = {}
    choose_on: DataEntry | None = None
    combine: Literal["product", "one-at-a-time", "list"] | None = None
    variants: list[dict[str, Any]] = []
    exclude: list[dict[str, Any]] = []
    repeats: int = Field(1, ge=1, le=1000)
    scores: list[Any] | None = Field(None, min_length=1)
    rank_by: str | None = None
    objective: str | dict[str, Annotated[float, Field(allow_inf_nan=False)]] | None = Field(
        None, min_length=1
    )
    best_level: str | dict[str, Any] | None = None
    search: dict[str, Any] = {}
    trials: int = Field(100, ge=1, le=100_000)
    sampler: Literal["tpe", "cma"] = "tpe"
    seed: int = Field(0, ge=0, lt=2**32)
    description: str = ""
    format: int = Field(FORMAT, ge=1, le=FORMAT)
