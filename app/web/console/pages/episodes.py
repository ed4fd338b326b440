"""Episodes, step by step."""

from fastapi import Response

from app.episodes.read import EpisodesQuery, StepsQuery, get_episode, list_episodes
from app.episodes.views import EpisodePath
from app.text import clean_text
from app.web.console.signed_in_route import CurrentRequest, console_router

STEPS_PER_PAGE = 100

router = console_router()


@router.get("/episodes")
def show_episodes(console: CurrentRequest) -> Response:
    page = list_episodes(console.registry, console.caller, console.paging(EpisodesQuery))
    return console.page("episodes/list.html", page=page)


# Agents choose their episodes' ids, and a browser would rewrite ".." in a path. So the id is in the
# query.
@router.get("/episodes/{namespace}")
def show_episode(console: CurrentRequest, namespace: str, id: str, step: int = 1) -> Response:
    path = EpisodePath(namespace, clean_text(id))
    count = get_episode(console.registry, console.caller, path, StepsQuery(limit=0)).step_count
    start = max(min(step, count) - 1, 0) // STEPS_PER_PAGE * STEPS_PER_PAGE
    shown = StepsQuery(start=start, limit=STEPS_PER_PAGE)
    episode = get_episode(console.registry, console.caller, path, shown)
    return console.page("episodes/episode.html", episode=episode, start=start, steps=episode.steps)
