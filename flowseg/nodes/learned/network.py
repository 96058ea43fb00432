"""DINOv2 on PyTorch. Importing this takes seconds, so it waits until a backbone has to run."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers

from flowseg.base import startup, threads
from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.graph.caching.named_files import digest_of
from flowseg.nodes.learned.weights import ModelFiles

_CLASSES = {"dinov2": "Dinov2Model", "dinov2_with_registers": "Dinov2WithRegistersModel"}
_ARCHITECTURE = (
    "hidden_act",
    "hidden_size",
    "image_size",
    "layer_norm_eps",
    "mlp_ratio",
    "num_attention_heads",
    "num_hidden_layers",
    "num_register_tokens",
    "patch_size",
    "qkv_bias",
    "use_swiglu_ffn",
)
"""All that is read of a config.json. Other keys can make transformers fetch code or other files."""

_in_use = threading.Lock()
"""PyTorch's thread count is shared, and a model should be loaded once."""


class Network:
    def __init__(self, files: ModelFiles, device: str) -> None:
        with _in_use, startup.counted():
            self._model = _loaded(files, tuple(map(digest_of, files)), _chosen(device))
        self.patch: int = self._model.config.patch_size
        """Its side, in pixels."""

    def queries_and_keys(self, planes: Floats, last: int) -> Floats:
        """Channels × patches, from the attention of the `last` layers."""
        layers, count = self._model.encoder.layer, planes[0].size // self.patch**2
        if last > len(layers):
            raise InputError(f"the model has only {len(layers)} layers.")
        with _in_use, _within_budget(), torch.inference_mode():
            tokens = self._model.embeddings(torch.from_numpy(planes)[None].to(self._model.device))
            parts = []
            for later, layer in zip(reversed(range(len(layers))), layers):
                if later < last:
                    patches = layer.norm1(tokens[0, -count:])
                    parts += [layer.attention.q_proj(patches), layer.attention.k_proj(patches)]
                if later:
                    tokens = layer(tokens)
            units = [torch.nn.functional.normalize(part, dim=1).T for part in parts]
            return np.asarray((torch.cat(units) / len(units) ** 0.5).cpu())


def _chosen(device: str) -> Any:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if device == "gpu" and accelerator is None:
        raise InputError("PyTorch finds no GPU.")
    return "cpu" if device == "cpu" or accelerator is None else accelerator


@lru_cache(maxsize=4)
def _loaded(files: ModelFiles, digests: tuple[str, ...], device: Any) -> Any:
    """The digests are in the key so that files which change are read again."""
    try:
        with _quietly(), _within_budget():
            model = _built(files)
    except Exception as error:  # a damaged model can fail in any of three libraries
        where = f"{files.config.name} and {files.weights.name} in {files.config.parent}"
        raise InputError(f"{where} cannot be used: {error}") from None
    return model.eval().to(device)


def _built(files: ModelFiles) -> Any:
    described = json.loads(files.config.read_bytes())
    if (kind := described.get("model_type")) not in _CLASSES:
        raise ValueError(f'the model is of the type "{kind}", not {" or ".join(_CLASSES)}.')
    build = getattr(transformers, _CLASSES[kind])
    model, report = build.from_pretrained(
        None,
        config=build.config_class(**{k: described[k] for k in _ARCHITECTURE if k in described}),
        state_dict=safetensors.torch.load(files.weights.read_bytes()),
        dtype=torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    # A head may be left over. Anything else would leave weights random, or unused.
    unused = [key for key in report["unexpected_keys"] if "embeddings." in key or "encoder." in key]
    if wrong := [*report["missing_keys"], *unused, *(key for key, *_ in report["mismatched_keys"])]:
        raise ValueError(f"they are of different models, as {min(wrong)} shows.")
    return model


@contextmanager
def _within_budget() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads.available())
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quietly() -> Iterator[None]:
    log = transformers.logging
    had_bars, verbosity = log.is_progress_bar_enabled(), log.get_verbosity()
    log.disable_progress_bar()
    log.set_verbosity_error()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if had_bars:
            log.enable_progress_bar()
