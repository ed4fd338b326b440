"""Making one vector from a text's token vectors, as the model's own files say."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from app.errors import SetupError
from app.infra.providers.embedders.base import Vectors
from app.infra.providers.embedders.files import ModelFiles

Pooling = Callable[[Vectors], Vectors]

# Each pooling mode, with the flag that selected it before sentence-transformers 5.4. When several
# flags are set, their vectors are concatenated in this order.
_MODES: dict[str, tuple[str, Callable[[Vectors], Any]]] = {
    "cls": ("cls_token", lambda states: states[0]),
    "max": ("max_tokens", lambda states: states.max(axis=0)),
    "mean": ("mean_tokens", lambda states: states.mean(axis=0)),
    "mean_sqrt_len_tokens": (
        "mean_sqrt_len_tokens",
        lambda states: states.sum(axis=0) / len(states) ** 0.5,
    ),
    "weightedmean": (
        "weightedmean_tokens",
        lambda states: np.average(states, axis=0, weights=np.arange(1, len(states) + 1)),
    ),
    "lasttoken": ("lasttoken", lambda states: states[-1]),
}
_LAYERS = {"Transformer", "Pooling", "Normalize", "Dropout"}


def read_pooling(files: ModelFiles) -> Pooling:
    """Raises SetupError if the model needs a layer or a pooling mode that is not implemented."""
    modules = json.loads(files.modules.read_bytes()) if files.modules else []
    layers = [module["type"].rpartition(".")[2] for module in modules]
    modes = _modes_in(json.loads(files.pooling.read_bytes()) if files.pooling else {})
    unknown = [
        *(f"a {layer} layer" for layer in layers if layer not in _LAYERS),
        *(f"{mode} pooling" for mode in modes if mode not in _MODES),
    ]
    if unknown:
        raise SetupError(
            f"The embedding model in {files.tokenizer.parent} needs {unknown[0]}, which is not in "
            "its ONNX file. Use an export with a `sentence_embedding` output, or serve the model "
            "and set SKILLYARD_EMBEDDING_URL."
        )
    return lambda states: np.concatenate([_MODES[mode][1](states) for mode in modes])


def _modes_in(config: dict[str, Any]) -> list[str]:
    if named := config.get("pooling_mode"):
        return [named] if isinstance(named, str) else list(named)
    flagged = [mode for mode, (flag, _) in _MODES.items() if config.get(f"pooling_mode_{flag}")]
    return flagged or ["mean"]
