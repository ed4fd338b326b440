"""Turning text into unit vectors: with an ONNX model in this process, or a remote endpoint."""

import threading

from app.infra.providers.embedders.base import Embedder, EmbedderSpec, Vectors
from app.infra.providers.embedders.remote import RemoteEmbedder
from app.settings import Settings

__all__ = ["Embedder", "EmbedderSpec", "Embedders", "Vectors"]


class Embedders:
    """Loads each embedder once. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[EmbedderSpec, Embedder] = {}
        self._loading = threading.Lock()
        self.configured = EmbedderSpec.from_settings(settings)

    def get(self, spec: EmbedderSpec) -> Embedder:
        """Raises SetupError if the model cannot be fetched or loaded."""
        if (embedder := self._loaded.get(spec)) is not None:
            return embedder
        with self._loading:
            if spec not in self._loaded:
                self._loaded[spec] = self._load(spec)
            return self._loaded[spec]

    def _load(self, spec: EmbedderSpec) -> Embedder:
        settings = self._settings
        if spec.url is None:
            # Imported late: a server with a remote embedder does not pay for onnxruntime.
            from app.infra.providers.embedders.local import load_local

            return load_local(spec, settings.embedding_threads)
        # During a re-index the old model may be at another endpoint, which must not get the new
        # one's key.
        key = settings.embedding_api_key if spec.url == self.configured.url else None
        return RemoteEmbedder(
            spec.url,
            spec.model,
            api_key=key.get_secret_value() if key else None,
            timeout=settings.embedding_timeout_seconds,
        )
