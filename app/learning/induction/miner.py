"""The `mining` method. A large batch is mined in a process of its own.

Mining is pure Python. In a thread of the server it would hold the interpreter's lock, and every
request would wait for it many times over.
"""

import pickle
import subprocess
import sys

from app.infra.db.database import Database
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.drafts import SkillDraft
from app.learning.induction.mining.coding.sessions import is_coding_session, read_session
from app.learning.induction.mining.coding.skills import induce_ways_of_working
from app.learning.induction.mining.moves import read_episode
from app.learning.induction.mining.pipeline import Precedent, induce_library

# Mining this many steps takes about as long as starting a process does.
MAX_STEPS_IN_PROCESS = 500


def mine(registry: Registry, batch: Batch) -> list[SkillDraft]:
    if sum(episode.step_count for episode in batch.episodes) <= MAX_STEPS_IN_PROCESS:
        return _mine(registry.db, batch)
    child = subprocess.run(
        # -P keeps a folder named `app` in the working directory from being imported.
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((registry.db.conninfo, batch)),
        stdout=subprocess.PIPE,
        check=True,
    )
    drafts: list[SkillDraft] = pickle.loads(child.stdout)
    return drafts


def _mine(db: Database, batch: Batch) -> list[SkillDraft]:
    runs, sessions = [], []
    for episode, steps in batch.read(db):
        if is_coding_session(episode.agent, steps):
            who = episode.project, episode.owner_id, episode.agent
            sessions.append(read_session(episode.id, *who, steps))
        else:
            runs.append(read_episode(episode.id, episode.task, episode.success, steps))
    precedent = Precedent(
        kept=frozenset(skill.key for skill in batch.earlier_skills),
        uncallable=frozenset(
            skill.key for skill in batch.earlier_skills if skill.standing != "open"
        ),
        withdrawn=frozenset(
            skill.key for skill in batch.earlier_skills if skill.standing == "withdrawn"
        ),
    )
    library = induce_library(runs, batch.options.max_workflows, precedent)
    return [*induce_ways_of_working(sessions), *library]


def _serve_parent() -> None:
    conninfo, batch = pickle.load(sys.stdin.buffer)
    pickle.dump(_mine(Database(conninfo, pool_size=1), batch), sys.stdout.buffer)


if __name__ == "__main__":
    _serve_parent()
