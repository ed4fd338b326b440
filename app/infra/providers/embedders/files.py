"""Finding an ONNX model's files in a folder, in the hub's cache, or on the hub."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from app.errors import SetupError
from app.infra.providers.embedders.base import EmbedderSpec, is_folder

# An 8-bit model is twice as fast as the full one, and ranks as well.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MODULES = "modules.json"
_HUB_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class ModelFiles:
    weights: Path
    tokenizer: Path
    pooling: Path | None
    # The list of the model's layers, if it was saved by sentence-transformers.
    modules: Path | None


def find_files(spec: EmbedderSpec, *, refresh: bool = False) -> ModelFiles:
    """Uses the network only if the model is not on this machine yet, or to `refresh` it."""
    if is_folder(spec.model):
        folder = Path(spec.model)
        found = _collect(spec, lambda name: folder / name if (folder / name).is_file() else None)
    else:
        found = _from_hub(spec, refresh)
    if found is None:
        raise SetupError(
            f"{spec.model} does not hold both {_TOKENIZER} and {spec.file or 'onnx/model.onnx'}. "
            "Set SKILLYARD_EMBEDDING_MODEL to the hub name or folder of an ONNX model."
        )
    return found


def _collect(spec: EmbedderSpec, locate: Callable[[str], Path | None]) -> ModelFiles | None:
    # The weights are downloaded last, so a cache that has them also has the other files.
    tokenizer, pooling, modules = map(locate, (_TOKENIZER, _POOLING, _MODULES))
    if tokenizer is None:
        return None
    for name in (spec.file,) if spec.file else _WEIGHTS:
        if weights := locate(name):
            return ModelFiles(weights, tokenizer, pooling, modules)
    return None


def _parts_of(name: str, offered: set[str]) -> list[str]:
    """Large and optimised exports keep their weights beside the graph, in one file or several."""
    stem = re.escape(name.removesuffix(".onnx"))
    return sorted(filter(re.compile(rf"{stem}(\.onnx)?[._]data(_\d+)?").fullmatch, offered))


def _from_hub(spec: EmbedderSpec, refresh: bool) -> ModelFiles | None:
    import huggingface_hub as hub

    def cached(name: str) -> Path | None:
        path = hub.try_to_load_from_cache(spec.model, name)
        return Path(path) if isinstance(path, str) else None

    def download(name: str) -> Path | None:
        if name not in offered:
            return None
        for part in _parts_of(name, offered):
            hub.hf_hub_download(spec.model, part)
        return Path(hub.hf_hub_download(spec.model, name))

    try:
        if not refresh and (found := _collect(spec, cached)):
            return found
        # Unlike list_repo_files, this does not retry for half a minute when there is no network.
        listing = hub.model_info(spec.model, timeout=_HUB_TIMEOUT_SECONDS)
        offered = {file.rfilename for file in listing.siblings or ()}
        return _collect(spec, download)
    except Exception as error:  # The hub's client lets its transport's errors through.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise SetupError(
            f"Cannot download the embedding model {spec.model} ({cause}). Check the name and "
            "the network, or set SKILLYARD_EMBEDDING_MODEL to a folder that holds the model."
        ) from None
