"""Finding a model's files, in a folder or on the Hugging Face hub."""

import logging
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from flowseg.errors import UsageError
from flowseg.graph.caching.named_files import digest_of

HubName = Annotated[str, Field(pattern=r"^\w[\w.-]*/\w[\w.-]*$")]
ModelSource = Annotated[
    HubName | Path,
    Field(
        union_mode="left_to_right",
        description="A DINOv2 model: OWNER/NAME on the Hugging Face hub, or a folder.",
    ),
]


class ModelFiles(NamedTuple):
    config: Path
    weights: Path

    def digest(self) -> str:
        """Of the weights, as run.json has it."""
        return digest_of(self.weights)


_NAMES = "config.json", "model.safetensors"


def files_of(model: str | Path) -> ModelFiles:
    """The hub is asked only for what is not on this machine yet."""
    if isinstance(model, str) and not Path(model).is_dir():
        return ModelFiles(*(_from_hub(model, name) for name in _NAMES))
    folder = Path(model)
    if not folder.is_dir():
        raise UsageError(
            f"The backbone's model {folder} is not a folder. Give a folder that holds "
            f"{' and '.join(_NAMES)}, or a name such as facebook/dinov2-small."
        )
    for name in _NAMES:
        if not (folder / name).is_file():
            raise UsageError(f"The model's folder {folder} has no {name}. No other form is read.")
    return ModelFiles(*(folder / name for name in _NAMES))


def _from_hub(model: str, name: str) -> Path:
    import huggingface_hub

    try:
        if isinstance(held := huggingface_hub.try_to_load_from_cache(model, name), str):
            return Path(held)
        if not huggingface_hub.is_offline_mode():
            logging.getLogger("flowseg").warning(
                f"Downloading {name} of {model} from the Hugging Face hub, once only."
            )
        return Path(huggingface_hub.hf_hub_download(model, name))
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"{name} of the model {model} is not on this machine, and cannot be downloaded: "
            f"{cause}\n  Check the name, the connection and HF_HUB_OFFLINE. Or copy "
            f'{" and ".join(_NAMES)} into a folder, and give the backbone\'s "model" as ./FOLDER.'
        ) from None
