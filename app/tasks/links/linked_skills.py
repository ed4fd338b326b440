"""The skills that a task reaches through links, in one statement of bounded work.

Skills are chosen by the votes for them, and only then are the votes on each one read. Votes
against other skills therefore take no place from a link that works, however many there are.
"""

from collections import defaultdict
from collections.abc import Sequence

from app.infra.registry import Registry
from app.tasks.corpus.task_index import AskedTask, fetch_for_alike
from app.tasks.links.strength import LEAST_LIKENESS, Link, Vote, weigh

# The nearest tasks count, and as many again on which some skill worked, if they are not too far
# down the list of near tasks.
TASKS = 24
MOST_TASKS_PASSED = 500
# A task's newest votes in favour name the candidates.
VOTES_IN_FAVOUR_A_TASK = 256
CANDIDATES = 24
# A candidate is weighed by its newest votes on each task, from the nearest tasks on.
VOTES_A_LINK = 48
VOTES_A_SKILL = 192
SKILLS = 8

# A merged skill's links lead to the skill that stayed. `nearest` is read only as far as needed.
_STATEMENT = f"""
    , counted AS MATERIALIZED (
        SELECT * FROM (
            (SELECT * FROM nearest LIMIT %(counted)s::int)
            UNION (SELECT nearest.* FROM nearest, LATERAL (
                SELECT FROM link_votes
                WHERE (namespace_id, task_key) = (nearest.namespace_id, nearest.task_key)
                  AND value > 0 LIMIT 1) worked LIMIT %(counted)s::int)) near
        WHERE cosine >= %(least_cosine)s::float8 ORDER BY cosine DESC
    ), favoured AS (
        SELECT counted.namespace_id, skill_id, max(cosine * value) AS best, count(*) AS votes
        FROM counted, LATERAL (
            SELECT skill_id, value FROM link_votes
            WHERE (namespace_id, task_key) = (counted.namespace_id, counted.task_key) AND value > 0
            ORDER BY experience_id DESC LIMIT {VOTES_IN_FAVOUR_A_TASK}) vote
        GROUP BY 1, 2
    ), candidates AS (
        SELECT favoured.namespace_id, kept.id FROM favoured, LATERAL (
            SELECT coalesce(merged_into_id, id) AS id FROM skills
            WHERE (namespace_id, id) = (favoured.namespace_id, favoured.skill_id)
              AND (served_version IS NOT NULL OR merged_into_id IS NOT NULL) OFFSET 0) kept
        GROUP BY 1, 2 ORDER BY max(best) DESC, sum(votes) DESC, 2 LIMIT {CANDIDATES}
    )
    SELECT c.namespace_id, c.id, vote.* FROM candidates c, LATERAL (
        SELECT c.id UNION ALL
        SELECT id FROM skills WHERE (namespace_id, merged_into_id) = (c.namespace_id, c.id)
    ) member, LATERAL (
        SELECT experience_id, principal_id, counted.task_key, value, cosine FROM counted, LATERAL (
            SELECT experience_id, principal_id, value FROM link_votes
            WHERE (namespace_id, task_key, skill_id) = (c.namespace_id, counted.task_key, member.id)
            ORDER BY experience_id DESC LIMIT {VOTES_A_LINK}) link
        WHERE counted.namespace_id = c.namespace_id LIMIT {VOTES_A_SKILL}) vote
"""

# By namespace id and skill id.
Links = dict[tuple[int, int], Link]


def reach(registry: Registry, namespace_ids: Sequence[int], task: AskedTask) -> Links:
    """The strongest few."""
    rows = fetch_for_alike(
        registry,
        _STATEMENT,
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
