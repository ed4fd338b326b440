"""Episodes, step by step."""

from fastapi import Response

from app.episodes.read import EpisodesQuery, StepsQuery, get_episode, list_episodes
from app.episodes.views import EpisodePath
from app.text import clean_text
from app.web.console.signed_in_route import CurrentRequest, console_router

STEPS_PER_PAGE = 50
# A step's text can be a megabyte. Among other steps it is cut, and links to the step by itself.
_MAX_CHARS = 2000

router = console_router()


@router.get("/episodes")
def show_episodes(console: CurrentRequest) -> Response:
    query = console.paging(EpisodesQuery)
    page = list_episodes(console.registry, console.caller, query)
    return console.page("episodes/list.html", page=page, query=query)


# Agents choose their episodes' ids, and a browser would rewrite ".." in a path. So the id is in the
# query.
@router.get("/episodes/{namespace}")
def show_episode(
    console: CurrentRequest, namespace: str, id: str, step: int = 1, whole: bool = False
) -> Response:
    about = (console.registry, console.caller, EpisodePath(namespace, clean_text(id)))
    count = get_episode(*about, StepsQuery(limit=0)).step_count
    limit = 1 if whole else STEPS_PER_PAGE
    start = max(min(step, count) - 1, 0) // limit * limit
    # One more character than is shown tells whether a text was cut.
    episode = get_episode(
        *about, StepsQuery(start=start, limit=limit), None if whole else _MAX_CHARS + 1
    )
    return console.page(
        "episodes/episode.html", episode=episode, start=start, whole=whole, max_chars=_MAX_CHARS
    )
