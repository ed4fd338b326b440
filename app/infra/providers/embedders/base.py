from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from app.infra.providers.endpoints import base_of
from app.settings import Settings

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class EmbedderSpec:
    """Everything that decides which vector a text gets. It is stored, so it holds no secret."""

    model: str
    url: str | None = None
    file: str | None = None
    query_prefix: str = ""
    document_prefix: str = ""

    @classmethod
    def from_settings(cls, settings: Settings) -> "EmbedderSpec":
        model, url = settings.embedding_model, settings.embedding_url
        if url is None and is_folder(model):
            model = str(Path(model).expanduser().resolve())
        return cls(
            model=model,
            url=url and base_of(url, "/embeddings"),
            file=None if url else settings.embedding_file,
            query_prefix=settings.embedding_query_prefix,
            document_prefix=settings.embedding_document_prefix,
        )

    def __str__(self) -> str:
        if self.url:
            return f"{self.model} at {self.url}"
        return f"{self.model} ({self.file})" if self.file else self.model


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, max_tokens: int, patient: bool = False) -> Vectors:
        """One unit row per text, from about its first `max_tokens` tokens.

        A text that the embedder refuses, however it is cut, gets zeros and so resembles nothing.
        Raises Unavailable if the embedder is down. `patient` is for work that nobody waits on:
        it allows more time and retries.
        """


def is_folder(model: str) -> bool:
    return model.startswith(("/", ".", "~")) or Path(model).is_dir()


def normalise(rows: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-12), dtype=np.float32)
