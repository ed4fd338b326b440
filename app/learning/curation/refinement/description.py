"""A better description, with no model, for a skill that is found for the wrong tasks."""

import re
from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import Effect, Experience, VersionKey
from app.infra.registry import Registry
from app.learning.curation.refinement.base_version import Base, Change
from app.learning.curation.refinement.problems import shown_reports
from app.skills.search_index import embed_texts

MIN_WRONG_TASKS = 3
MIN_REPORTERS = 2
# A new description must widen the gap in cosine between right and wrong tasks by this much.
MIN_GAIN = 0.02
_MAX_TASKS = 30
_MAX_SENTENCES = 8
_MAX_LENGTH = 1024
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])")


def better_description(registry: Registry, base: Base) -> Change | None:
    """Drops a sentence that attracts the wrong tasks, or adds one from the skill's own text.

    It never adds "not for ...": search would match the wrong tasks' words all the more.
    """
    with registry.db.read() as session:
        wrong, reporters = _tasks(session, base.version.key, "unused")
        right, _ = _tasks(session, base.version.key, "helped")
    if len(wrong) < max(MIN_WRONG_TASKS, len(right) / 2) or reporters < MIN_REPORTERS:
        return None
    # With no report of where it helped, its own text says best what it is for.
    own = _prose(base.body)
    right = right or own
    if not right:
        return None
    options = [base.version.description, *_rewordings(base.version.description, own)]
    _, vectors = embed_texts(registry, [*options, *right, *wrong])
    described, for_right, for_wrong = np.split(vectors, [len(options), len(options) + len(right)])
    margins = described @ (for_right.mean(axis=0) - for_wrong.mean(axis=0))
    best = int(margins.argmax())
    if margins[best] - margins[0] < MIN_GAIN:
        return None
    return Change(
        reasons=[
            # These reasons stay visible even if a report is hidden later, so they quote no task.
            f"{reporters} agents found it for {len(wrong)} tasks in which it was of no use. "
            "Its brief has examples.",
            "The new description is nearer to what it is for than to those tasks by "
            f"{margins[best]:+.2f} in cosine; the old one was by {margins[0]:+.2f}.",
        ],
        description=options[best],
        weight=len(wrong),
    )


def _tasks(session: Session, key: VersionKey, effect: Effect) -> tuple[list[str], int]:
    """The latest distinct tasks with this effect, and how many principals reported them."""
    rows = session.execute(
        select(func.left(Experience.task, 500), Experience.principal_id)
        .where(shown_reports(key), Experience.number == key.number, Experience.effect == effect)
        .where(Experience.task.is_not(None))
        .order_by(Experience.id.desc())
        .limit(10 * _MAX_TASKS)
    ).all()
    return list(dict.fromkeys(row[0] for row in rows))[:_MAX_TASKS], len({row[1] for row in rows})


def _rewordings(description: str, own: Sequence[str]) -> list[str]:
    sentences = _sentences(description)
    cores = [description] + [
        " ".join(sentences[:at] + sentences[at + 1 :])
        for at in range(min(len(sentences), _MAX_SENTENCES))
    ]
    options = (f"{core} {extra}".strip() for core in cores for extra in ("", *own))
    return [option for option in dict.fromkeys(options) if 0 < len(option) <= _MAX_LENGTH]


def _prose(body: str) -> list[str]:
    """The first sentences of the body that could stand in a description."""
    text = re.sub(r"```.*?(?:```|\Z)", "", body[:10_000], flags=re.DOTALL)
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n\s*\n|^#.*$", text, flags=re.M))
    sentences = (s for part in paragraphs if part[:1].isalpha() for s in _sentences(part))
    return [sentence for sentence in sentences if 20 <= len(sentence) <= 300][:_MAX_SENTENCES]


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]
