"""The template environment. Every value is escaped, and has its hidden characters spelled out."""

import json
import shlex
from functools import partial
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from app.text import counted
from app.web.console import assets, charts, patches, wording
from app.web.console.hidden_characters import marked, reveal
from app.web.console.markdown import render_markdown
from app.wire import short_id

# `--demo` keeps its made-up activity here, and pages say so.
EXAMPLE_NAMESPACE = "example-data"


def _finalize(value: object) -> object:
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return reveal(str(value)) if is_plain else value


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "ago": wording.ago,
    "change": wording.change,
    "count_changed": patches.count_changed,
    "counted": counted,
    "dollars": wording.dollars,
    "duration": wording.duration,
    "json": partial(json.dumps, ensure_ascii=False),
    "lift_position": charts.lift_position,
    "markdown": render_markdown,
    "marked": marked,
    "percent": wording.percent,
    "plain": wording.plain,
    "points": wording.points,
    "reach": wording.reach,
    "score": wording.score,
    "segment": partial(quote, safe=""),
    "short_id": short_id,
    "shell": shlex.quote,
    "signs": wording.signs,
    "thousands": "{:,}".format,
    "timestamp": wording.timestamp,
    "token_parts": wording.token_parts,
    "words": wording.words,
}
_environment.globals |= {
    "ASSETS": assets.REVISION,
    "EXAMPLE_NAMESPACE": EXAMPLE_NAMESPACE,
    "MISSING": wording.MISSING,
    "lift_chart": charts.lift_chart,
}


def render(template: str, **context: object) -> str:
    return _environment.get_template(template).render(context)
