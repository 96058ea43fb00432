from pathlib import Path

import pytest


@pytest.fixture
def tiny():
    """Saves a DINOv2 with few, random weights, and gives its folder."""
    import torch
    import transformers

    def save(folder="tiny", seed=0, kind="Dinov2"):
        torch.manual_seed(seed)
        sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
        config = getattr(transformers, f"{kind}Config")(
            **sizes, patch_size=14, initializer_range=0.3
        )
        getattr(transformers, f"{kind}Model")(config).save_pretrained(folder)
        return Path(folder).absolute()

    return save
