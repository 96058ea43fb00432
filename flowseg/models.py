"""Putting a model's own feature stages into a pipeline that applies it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flowseg import nodes
from flowseg.errors import InputError, UsageError
from flowseg.files.file import File
from flowseg.files.models import read_model
from flowseg.graph.document import Document
from flowseg.graph.loader import Loader
from flowseg.graph.spec import Spec
from flowseg.values import Model


def with_models(spec: Spec, given: Mapping[str, Any], loader: Loader) -> Spec:
    """Replace each model_features node by the stages that its model records."""
    for name, step in list(spec.steps.items()):
        source = given.get(step.wires["model"]) if step.node is nodes.model_features else None
        is_path = isinstance(source, str | os.PathLike)
        if isinstance(source, File) or (is_path and not Path(source or "").is_dir()):
            try:
                model = read_model(source or "")
            except InputError as error:
                raise UsageError(str(error)) from None
        elif isinstance(source, Model):
            model, source = source, "the model"
        else:
            continue
        if model.needs_mask and given.get("mask") is None:
            raise UsageError(
                f"{source} was fitted under masks. Give --input mask=PATH, "
                'or set its "needs_mask" to false.'
            )
        if model.features:
            inner = loader.apply(Document(json.loads(model.features), f"{source} (features)"))
            shrinking = [n for n, each in inner.steps.items() if each.node is nodes.shrink]
            skips = {"nodes": {n: {"skip": True} for n in shrinking}}  # labels are at full size
            inner = loader.apply(Document(skips, str(source)), inner)
            entry = {"use": inner, "in": {"model": None}}
            spec = loader.apply(Document({"nodes": {name: entry}}, str(source)), spec)
    return spec
