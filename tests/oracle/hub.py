"""Models from the Hugging Face hub, kept in its own cache."""

import functools
from pathlib import Path

import pytest

SMALL_FILES = ["config.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json", "merges.txt"]


@functools.cache
def hub_folder(name, weights):
    """The model's configuration and tokenizer and, if asked for, its weights. Skips if the hub cannot be reached."""
    from huggingface_hub import snapshot_download

    files = SMALL_FILES + ["model.safetensors"] * weights
    try:
        folder = Path(snapshot_download(name, allow_patterns=files))
    except OSError as error:  # the hub's errors for a refusal and for no connection are both of this kind
        pytest.skip(f"cannot get {name} from the Hugging Face hub: {str(error).splitlines()[0]}")
    # Without a connection the hub answers with what its cache holds, which may be less.
    if weights and not (folder / "model.safetensors").exists():
        pytest.skip(f"cannot get the weights of {name} from the Hugging Face hub")
    return folder
