"""Putting any model's cosines on one scale, so that thresholds hold for every model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.infra.providers.embedders import Embedder, EmbedderSpec, Vectors

# Each task fits the description beside it, and no other.
_PAIRS = (
    ("My container exits right after it starts", "Debug Docker images and read their logs."),
    ("Pull the tables out of this report", "Extract text and tabular data from PDF documents."),
    ("This SELECT takes forty seconds", "Tune slow SQL queries with indexes and query plans."),
    ("Undo my last two commits", "Rewrite Git history safely with reset, revert and rebase."),
    ("Cut the first minute off a recording", "Trim, join and convert audio and video files."),
    ("Work out what the company is worth", "Build a discounted cash flow valuation model."),
    ("The page is unusable with a screen reader", "Audit a website for accessibility faults."),
    ("Find the genes that differ between samples", "Analyse RNA sequencing expression data."),
)
_UNSPACED_PAIRS = (
    ("容器启动后马上退出", "调试镜像并查看运行日志"),
    ("帮我算一下这家公司值多少钱", "建立现金流折现估值模型"),
    ("查询速度太慢了", "通过索引优化数据库性能"),
    ("録音の最初の一分を切り取りたい", "音声や動画ファイルを編集する"),
    ("来週の旅行の宿を探して", "ホテルと航空券を予約する"),
    ("この文章を英語にしてください", "外国語への翻訳と校正を行う"),
)
_MAX_TOKENS = 64
_FINGERPRINT_SIZE = 256
_SAME_MODEL_COSINE = 0.95
_MIN_TRUST = 0.5


@dataclass(frozen=True)
class Calibration:
    dimensions: int
    # The mean cosines of pairs that do not fit, and of pairs that do.
    unrelated: float
    related: float
    # From 0 to 1: how well the model tells Chinese and Japanese texts apart, against English.
    reads_unspaced: float
    # The start of one known text's vector, to notice another model under the same name.
    fingerprint: list[float]

    def meaning(self, cosines: NDArray[np.floating]) -> NDArray[np.floating]:
        """0 for unrelated texts, and 1 for a task and the description of a skill that fits it."""
        return (cosines - self.unrelated) / max(self.related - self.unrelated, 0.01)

    def trust(self, non_latin_share: float) -> float:
        """How far cosines count, from 0 to 1. To an English model all Chinese texts look alike."""
        return 1 - non_latin_share * (1 - self.reads_unspaced)

    def can_read(self, non_latin_share: float) -> bool:
        return self.trust(non_latin_share) >= _MIN_TRUST

    def likeness(self, cosine: float) -> float:
        """0 for unrelated texts, and 1 for the same text."""
        return (cosine - self.unrelated) / max(1 - self.unrelated, 0.01)

    def is_of_same_model(self, other: "Calibration") -> bool:
        if self.dimensions != other.dimensions:
            return False
        ours, theirs = np.array(self.fingerprint), np.array(other.fingerprint)
        lengths = np.linalg.norm(ours) * np.linalg.norm(theirs)
        return bool(ours @ theirs >= _SAME_MODEL_COSINE * lengths)


def calibrate(embedder: Embedder, spec: EmbedderSpec, *, patient: bool) -> Calibration:
    pairs = _PAIRS + _UNSPACED_PAIRS
    texts = [spec.query_prefix + task for task, _ in pairs]
    texts += [spec.document_prefix + description for _, description in pairs]
    tasks, descriptions = np.split(
        embedder.embed(texts, max_tokens=_MAX_TOKENS, patient=patient), 2
    )
    english = len(_PAIRS)
    unrelated, related = _means(tasks[:english], descriptions[:english])
    low, high = _means(tasks[english:], descriptions[english:])
    return Calibration(
        dimensions=tasks.shape[1],
        unrelated=unrelated,
        related=related,
        reads_unspaced=float(
            np.clip(2 * (high - low) / max(related - unrelated, 0.01) - 0.5, 0, 1)
        ),
        fingerprint=[round(value, 4) for value in tasks[0, :_FINGERPRINT_SIZE].tolist()],
    )


def _means(tasks: Vectors, descriptions: Vectors) -> tuple[float, float]:
    cosines = tasks @ descriptions.T
    fits = np.eye(len(cosines), dtype=bool)
    return float(cosines[~fits].mean()), float(cosines[fits].mean())
