"""A sentence-embedding model, run by onnxruntime."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from app.errors import SetupError
from app.infra.providers.embedders.base import EmbedderSpec, Vectors, is_folder, normalise
from app.infra.providers.embedders.files import ModelFiles, find_files
from app.infra.providers.embedders.pooling import read_pooling

# Text beyond this cannot be among the first tokens, so it is not worth tokenizing.
_MAX_CHARACTERS_PER_TOKEN = 12
_MOST_THREADS_WHEN_IDLE = 4
# After two texts were embedded at the same time, the process counts as busy for this long.
_BUSY_SECONDS = 0.5


class _Sessions:
    """Chooses between a session with several threads and a session with one.

    Several threads finish a single text sooner, but under load one thread for each text gets more
    done. A session's number of threads is fixed, so with `threads` unset there are two.
    """

    def __init__(self, files: ModelFiles, threads: int | None) -> None:
        cores = os.cpu_count() or 1
        when_busy, when_idle = threads or 1, threads or min(cores, _MOST_THREADS_WHEN_IDLE)
        self.usual = _open(files, when_busy)
        self._idle = self.usual if when_idle == when_busy else _open(files, when_idle)
        # More runs at once than there are cores would only take more memory.
        self._slots = threading.Semaphore(max(1, cores // when_busy))
        self._alone = threading.Lock()
        self._busy_until = 0.0

    @contextmanager
    def borrow(self) -> Iterator[onnxruntime.InferenceSession]:
        is_alone = self._alone.acquire(blocking=False)
        try:
            if not is_alone:
                self._busy_until = time.monotonic() + _BUSY_SECONDS
            with self._slots:
                yield self._idle if is_alone and time.monotonic() > self._busy_until else self.usual
        finally:
            if is_alone:
                self._alone.release()


class LocalEmbedder:
    def __init__(self, files: ModelFiles, threads: int | None) -> None:
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._sessions = _Sessions(files, threads)
        self._inputs = [item.name for item in self._sessions.usual.get_inputs()]
        outputs = [item.name for item in self._sessions.usual.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        # A graph with a `sentence_embedding` output already includes pooling and any later layers.
        is_whole = self._output == "sentence_embedding"
        self._pool = (lambda vector: vector) if is_whole else read_pooling(files)

    def embed(self, texts: Sequence[str], *, max_tokens: int, patient: bool = False) -> Vectors:
        # Texts are embedded one at a time. Padded batches are slower on a CPU, and in an 8-bit
        # model a text's vector would depend on the rest of its batch.
        return normalise(np.stack([self._embed_one(text, max_tokens) for text in texts]))

    def _embed_one(self, text: str, max_tokens: int) -> Vectors:
        encoding = self._tokenizer.encode(
            text[: max_tokens * _MAX_CHARACTERS_PER_TOKEN],
            truncation=Truncation(max_length=max_tokens),
        )
        ids = np.array([encoding.ids or [0]], dtype=np.int64)
        available = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        with self._sessions.borrow() as session:
            outputs = session.run([self._output], {n: available[n] for n in self._inputs})
        states: Vectors = outputs[0][0]
        return states if states.ndim == 1 else self._pool(states)


def load_local(spec: EmbedderSpec, threads: int | None) -> LocalEmbedder:
    files = find_files(spec)
    try:
        return _load(files, threads)
    except SetupError:
        if is_folder(spec.model):
            raise
    # The cache may lack a part of the weights, so look at the hub before giving up.
    return _load(find_files(spec, refresh=True), threads)


def _load(files: ModelFiles, threads: int | None) -> LocalEmbedder:
    try:
        embedder = LocalEmbedder(files, threads)
        embedder.embed(["Does it run?"], max_tokens=16)
    except SetupError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"Cannot run the embedding model in {files.weights.parent} ({cause}). Delete it to "
            "fetch it again, or set SKILLYARD_EMBEDDING_MODEL to a sentence-embedding model."
        ) from None
    return embedder


def _open(files: ModelFiles, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # A spinning thread takes its core from Postgres and from other requests.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Without VNNI, x86's fastest 8-bit kernel can overflow. There, use the exact one.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
