"""The first agent: it wins training games by the simulator's solutions, and uploads its runs."""

from collections.abc import Iterator

from benchmarks.retrieval.transfer.games import Game
from skillyard import Client

RUNS = 200


def upload_runs(client: Client, namespace: str, game: Game) -> None:
    """Uploads each game as an episode, unless an interrupted benchmark already did."""
    stored = {episode.id for episode in client.list_episodes(namespace=namespace)}
    for seed in game.seeds("train")[:RUNS]:
        if (id := f"{namespace}-{seed}") in stored:
            continue
        view, steps = game.start("train", seed, with_solution=True), []
        for action in game.solution():
            seen, view = view.observation, game.act(action)
            steps.append({"observation": seen, "action": action, "result": view.result})
            if view.won or view.lost:
                break
        client.record_episode(
            id, namespace=namespace, task=view.task, steps=steps, success=view.won
        )


def publish_whole_runs(client: Client, source: str, namespace: str) -> None:
    """Each successful run as one skill, which search can find by its task and its first state."""
    published = {skill.name for skill in client.list_skills(namespace=namespace)}
    for id in _successes(client, source):
        if id not in published:
            episode = client.get_episode(id, namespace=source)
            client.publish(
                namespace=namespace,
                name=id,
                description=f"{episode.task} {episode.steps[0].observation}"[:1000],
                body="Repeat these steps, with the things that you see.",
                granularity="task",
                steps=[{"action": step.action} for step in episode.steps],
            )


def _successes(client: Client, namespace: str) -> Iterator[str]:
    return (episode.id for episode in client.list_episodes(namespace=namespace, success=True))
