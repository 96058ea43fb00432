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
        described = json.loads(files.config.read_bytes())
        if (kind := described.get("model_type")) not in _CLASSES:
            raise ValueError(f'it is of the type "{kind}", not {" or ".join(_CLASSES)}')
        build = getattr(transformers, _CLASSES[kind])
        config = build.config_class(**{k: described[k] for k in _ARCHITECTURE if k in described})
        with _quietly(), _within_budget():
            weights = safetensors.torch.load(files.weights.read_bytes())
            model, report = build.from_pretrained(
                None,
                config=config,
                state_dict=weights,
                dtype=torch.float32,
                output_loading_info=True,
            )
        if missing := report["missing_keys"]:  # which would be left random
            raise ValueError(f"its weights lack {min(missing)}")
    except Exception as error:  # a damaged model can fail in any of three libraries
        raise InputError(f"the model in {files.config.parent} cannot be used: {error}") from None
    return model.eval().to(device)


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
    had_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            transformers.logging.enable_progress_bar()
