"""Model files: JSON that people can read, edit or write."""

import itertools
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from flowseg.base import srgb
from flowseg.base.arrays import Floats
from flowseg.errors import InputError, Problem, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.ownership import Owner
from flowseg.files.reading import Source, as_file
from flowseg.graph.language.document import Document
from flowseg.values import Mixture, Model, Network
from flowseg.values.model import lab_of_colour

FORMAT = 2
"""That of taught models. A mixture needs nothing past format 1, and is written in that."""
_LAB = ("L", "a", "b")
_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Class(BaseModel):
    model_config = _STRICT

    name: str | None = Field(None, min_length=1)
    colour: str | list[int] | None = None
    looks_like: str | None = None
    mean: list[float] | None = None
    covariance: list[list[float]] | None = None
    weight: PositiveFloat | None = None
    threshold: PositiveFloat | None = None


class _TaughtClass(BaseModel):
    model_config = _STRICT

    name: str | None = Field(None, min_length=1)
    label: int = Field(0, ge=1, lt=2**16)
    weights: list[float] = []


class _ModelFile(BaseModel):
    model_config = _STRICT

    format: int = Field(FORMAT, ge=1, le=FORMAT)
    classes: list[Any] = []
    max_distance: PositiveFloat | None = None
    needs_mask: bool = False
    rule: Literal["nearest", "bayes"] = "nearest"
    channels: list[str] = list(_LAB)
    features: dict[str, Any] | None = None
    units: list[list[float]] | None = None


def read_model(source: Source) -> Model:
    file = as_file(source)
    with file.blamed():
        return _parsed(file.read(), str(file))


def _parsed(content: bytes, origin: str) -> Model:
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"this is not a model in JSON: {error}.") from None
    problems: list[Problem] = []
    document = Document(data, origin)
    stored = document.validated(_ModelFile, problems)
    kind: Any = _Class if stored.units is None else _TaughtClass
    classes = [
        document.part("classes", index).validated(kind, problems, f"class {index + 1}: ")
        for index in range(len(stored.classes))
    ]
    if problems or not classes:
        raise InputError("\n".join(map(str, problems)) or 'it has no "classes".')
    if stored.units and stored.max_distance:
        raise InputError('a taught model has no means, so it takes no "max_distance".')
    channels = tuple(stored.channels)
    classifier = (
        _mixture(classes, channels, stored.rule)
        if stored.units is None
        else _network(classes, channels, stored.units)
    )
    model = Model(
        classifier,
        _names([each.name for each in classes], getattr(classifier, "labels", None)),
        json.dumps(stored.features) if stored.features else None,
        stored.max_distance,
        stored.needs_mask,
    )
    model.check()
    return model


def _names(given: Sequence[str | None], labels: Sequence[int] | None) -> tuple[str, ...]:
    """A class without a name gets one that no other has, since a shared name would merge them."""
    names, taken = [], set(given)
    for place, name in zip(labels or itertools.count(1), given):
        numbered = (f"class {number}" for number in itertools.count(place))
        names.append(name or next(each for each in numbered if each not in taken))
        taken.add(names[-1])
    return tuple(names)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise InputError(f'the key "{max(keys, key=keys.count)}" appears twice in one object.')
    return dict(pairs)


def _mixture(classes: list[_Class], channels: tuple[str, ...], rule: Any) -> Mixture:
    """A class that lacks a covariance, weight or threshold gets the mean of the others'."""
    size = len(channels)
    for number, each in enumerate(classes, 1):
        if (each.mean is None) == (each.colour is None):
            raise InputError(f'class {number} needs either a "colour" or a "mean".')
        if each.colour is not None and not set(channels) <= set(_LAB):
            raise InputError(f'class {number} needs a "mean", as this model is not in CIELAB.')
        rows: list[Any] = [] if each.covariance is None else [each.covariance, *each.covariance]
        if any(len(row) != size for row in ([] if each.mean is None else [each.mean]) + rows):
            raise InputError(
                f"class {number} must have {size} numbers a row, one for each channel."
            )

    def filled(field: str, default: Any) -> Any:
        given = [getattr(each, field) for each in classes]
        known = [part for part in given if part is not None]
        usual = np.mean(known, axis=0) if known else default
        return None if usual is None else np.array([usual if p is None else p for p in given])

    means = [
        each.mean or lab_of_colour(each.colour or "")[[_LAB.index(name) for name in channels]]
        for each in classes
    ]
    weights = filled("weight", 1.0)
    weights = weights / weights.sum() if weights.sum() > 1 + 1e-9 else weights
    covariances, thresholds = filled("covariance", np.eye(size)), filled("threshold", None)
    return Mixture(np.array(means), covariances, weights, channels, rule, thresholds)


def _network(
    classes: list[_TaughtClass], channels: tuple[str, ...], units: list[list[float]]
) -> Network:
    if not units or any(len(unit) != len(channels) + 1 for unit in units):
        raise InputError('each of the "units" must have a number for each channel, and a bias.')
    if any(len(each.weights) != len(units) + 1 for each in classes):
        raise InputError('each class\'s "weights" must have a number for each unit, and a bias.')
    labels = tuple(each.label for each in classes)
    if 0 in labels or len(set(labels)) < len(labels):
        raise InputError(
            'each class needs a "label" of its own. To merge classes, name them alike.'
        )
    with np.errstate(over="ignore"):  # refused with the model's laws
        return Network(np.array(units), np.array([c.weights for c in classes]), channels, labels)


def _mixture_data(model: Model, mixture: Mixture) -> dict[str, Any]:
    classes = []
    for index, name in enumerate(model.names):
        entry: dict[str, Any] = {"name": name}
        if mixture.channels == _LAB:
            entry["looks_like"] = str(srgb.hex_codes(mixture.means)[index])
        entry["mean"] = mixture.means[index].tolist()
        entry["covariance"] = mixture.covariances[index].tolist()
        entry["weight"] = float(mixture.weights[index])
        if mixture.thresholds is not None:
            entry["threshold"] = float(mixture.thresholds[index])
        classes.append(entry)
    distance, rule = model.max_distance, mixture.rule
    return {"format": 1, "classes": classes, "max_distance": distance, "rule": rule}


def _network_data(model: Model, network: Network) -> dict[str, Any]:
    def rows(weights: Floats) -> list[list[float]]:
        """In the fewest digits that read back the same."""
        return [[float(str(weight)) for weight in row] for row in weights]

    classes = [
        {"name": name, "label": label, "weights": weights}
        for name, label, weights in zip(model.names, network.labels, rows(network.output))
    ]
    return {"format": FORMAT, "classes": classes, "units": rows(network.hidden)}


def model_file(model: Model) -> bytes:
    if isinstance(model.classifier, Mixture):
        data = _mixture_data(model, model.classifier)
    else:
        data = _network_data(model, model.classifier)
    data |= {
        "needs_mask": model.needs_mask,
        "channels": model.classifier.channels,
        "features": model.features and json.loads(model.features),
    }
    text = json.dumps(data, indent=2, ensure_ascii=False)
    one_line_rows = re.sub(r"\[\n[-+\d.e,\s]+\]", lambda row: json.dumps(json.loads(row[0])), text)
    content = f"{one_line_rows}\n".encode(errors="replace")
    _parsed(content, "the model")  # what could not be read again is not written
    return content


def write_model(model: Model, path: PathLike, *, overwrite: bool = False) -> None:
    """Without `overwrite`, it replaces only a model that is as flowseg wrote it."""
    path, content = Path(path), model_file(model)
    if not overwrite and not model.is_named:
        protect_names(path)
    owner_of_model(path, overwrite).write({path.name: content})


def owner_of_model(path: Path, overwrite: bool = False) -> Owner:
    return Owner(path.parent, "model", overwrite=overwrite)


def protect_names(path: Path) -> None:
    """Naming classes is work, even if it was done in Python and flowseg wrote the file."""
    with suppress(InputError):
        if read_model(path).is_named:
            raise UsageError(f"{path} has classes that were named. Write elsewhere, or delete it.")
