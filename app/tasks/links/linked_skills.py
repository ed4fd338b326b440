"""The skills that a task reaches through links, in one statement of bounded work.

Skills are chosen by the votes for them, and only then are the votes on each one read. Votes
against other skills therefore take no place from a link that works, however many there are.
"""

from collections import defaultdict
from collections.abc import Sequence

from app.infra.registry import Registry
from app.tasks.corpus.task_index import AskedTask, fetch_for_alike
from app.tasks.links import search_queries
from app.tasks.links.strength import LEAST_LIKENESS, Link, Vote, weigh

# Votes are read on the `TASKS` nearest tasks, and on the `TASKS` nearest that have a vote in
# favour. The search for the latter looks at no more than `MOST_TASKS_PASSED` tasks.
TASKS = 24
MOST_TASKS_PASSED = 500
SKILLS = 8

# By namespace id and skill id.
Links = dict[tuple[int, int], Link]


def reach(registry: Registry, namespace_ids: Sequence[int], task: AskedTask) -> Links:
    """The strongest links from this task, and from tasks like it, to skills."""
    rows = fetch_for_alike(
        registry,
        search_queries.VOTES_ON_CANDIDATES,
        namespace_ids,
        task,
        "links",
        tasks=MOST_TASKS_PASSED,
        least_likeness=LEAST_LIKENESS,
        # The list begins with the asked task itself, once for each namespace.
        counted=TASKS + len(namespace_ids),
    )
    votes = defaultdict(list)
    for namespace_id, skill_id, experience_id, principal_id, task_key, value, cosine in rows:
        vote = Vote(experience_id, principal_id, task_key, value, task.likeness(cosine))
        votes[namespace_id, skill_id].append(vote)
    links = sorted(((weigh(own), skill) for skill, own in votes.items()), reverse=True)
    return {skill: link for link, skill in links[:SKILLS] if link.strength > 0}
