"""TextWorldExpress's games, behind the little that an agent may know of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

GAMES = {
    "twc": "numLocations=1,numItemsToPutAway=2,includeDoors=0,limitInventorySize=0",
    "cookingworld": (
        "numLocations=3,numIngredients=2,numDistractorItems=5,includeDoors=0,limitInventorySize=0"
    ),
}


@dataclass(frozen=True)
class View:
    task: str
    # The room and the inventory.
    observation: str
    # What the last action brought about.
    result: str
    valid_actions: list[str]
    won: bool
    lost: bool


class Game:
    def __init__(self, simulator: Any) -> None:
        self._simulator = simulator

    def seeds(self, fold: str) -> list[int]:
        return list(getattr(self._simulator, f"getValidSeeds{fold.title()}")())

    def start(self, fold: str, seed: int, *, with_solution: bool = False) -> View:
        _, info = self._simulator.reset(seed=seed, gameFold=fold, generateGoldPath=with_solution)
        return _view(info)

    def solution(self) -> list[str]:
        return list(self._simulator.getGoldActionSequence())

    def act(self, action: str) -> View:
        return _view(self._simulator.step(action)[-1])


@contextmanager
def open_game(name: str) -> Iterator[Game]:
    try:
        from textworld_express import TextWorldExpressEnv
    except ImportError:
        raise SystemExit("This needs Java, and: pip install textworld-express==1.1.0") from None
    simulator = TextWorldExpressEnv()
    try:
        simulator.load(name, GAMES[name])
        yield Game(simulator)
    finally:
        simulator.close()


def _view(info: dict[str, Any]) -> View:
    return View(
        task=info["taskDescription"],
        observation=f"{info['look']}\n{info['inventory']}".strip(),
        result=info["observation"],
        valid_actions=sorted(set(info["validActions"])),
        won=bool(info["tasksuccess"]),
        lost=bool(info["taskfailure"]),
    )
