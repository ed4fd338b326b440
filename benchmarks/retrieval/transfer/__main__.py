"""python -m benchmarks.retrieval.transfer --work FOLDER [--games NAME ...] [--arms NAME ...]"""

import argparse
import math
import time
from pathlib import Path

from benchmarks.retrieval.transfer import teacher
from benchmarks.retrieval.transfer.arms import ARMS, whole_runs_namespace
from benchmarks.retrieval.transfer.follower import play
from benchmarks.retrieval.transfer.games import GAMES, Game, open_game
from benchmarks.support.harness import Server, print_table, registry_server
from skillyard import Client

STEP_LIMITS = (20, 50)
_Z = 1.96


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure transfer from one agent to another.")
    parser.add_argument(
        "--work", type=Path, required=True, help="where the uploads stay between runs"
    )
    parser.add_argument("--games", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--fold", choices=["dev", "test"], default="test", help="dev is for tuning")
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()

    with registry_server(arguments.work) as server:
        for name in arguments.games:
            with open_game(name) as game:
                _prepare(server, name, game, arguments.arms)
                seeds = game.seeds(arguments.fold)[: arguments.seeds]
                limits = [f"Won within {limit} steps" for limit in STEP_LIMITS]
                rows = [
                    [arm, *_follow(server, name, game, arm, arguments.fold, seeds)]
                    for arm in arguments.arms
                ]
                print_table([f"`{name}`, {len(seeds)} {arguments.fold} seeds", *limits], rows)


def _prepare(server: Server, name: str, game: Game, arms: list[str]) -> None:
    namespaces = (name, whole_runs_namespace(name))
    with Client(server.url, server.admin_token) as admin:
        for namespace in set(namespaces) - {each.name for each in admin.list_namespaces()}:
            admin.create_namespace(namespace, review="auto")
        with Client(server.url, server.token("agent", *namespaces, name="teacher")) as client:
            teacher.upload_runs(client, name, game)
            if "whole-task" in arms:
                teacher.publish_whole_runs(client, *namespaces)
        if {"workflows", "context"} & set(arms) and not any(admin.list_skills(namespace=name)):
            connection = server.connect()
            connection.post("/v1/inductions", {"namespace": name})
            while connection.get("/v1/status")["jobs_pending"]:
                time.sleep(0.5)
            if not any(admin.list_skills(namespace=name)):
                raise SystemExit(f"Induction served no workflow in {name}.")


def _follow(
    server: Server, name: str, game: Game, arm: str, fold: str, seeds: list[int]
) -> list[str]:
    token = server.token("agent", name, whole_runs_namespace(name), name="follower")
    wins = []
    with Client(server.url, token) as client:
        for seed in seeds:
            start = game.start(fold, seed)
            with ARMS[arm](client, name, start) as advice:
                if steps := play(game, start, advice, seed, max(STEP_LIMITS)):
                    wins.append(steps)
    return [_share(sum(steps <= limit for steps in wins), len(seeds)) for limit in STEP_LIMITS]


def _share(wins: int, games: int) -> str:
    """With Wilson's 95% interval."""
    centre = (wins + _Z**2 / 2) / (games + _Z**2)
    radius = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4) / (games + _Z**2)
    return f"{wins / games:.1%} ({max(centre - radius, 0):.1%} to {centre + radius:.1%})"


if __name__ == "__main__":
    main()
