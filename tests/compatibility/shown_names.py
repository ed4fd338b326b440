"""Which of the client's Python names are promised: those that a release's user docs show."""

import json
import re

from tests.compatibility.interfaces import INSIDE, breaks

_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)


def shown_names(root, places):
    """The names in `places` that occur in the docs' code, in an example or as a field of the API.

    Words are matched without their context, so a doubtful name counts as shown.
    """
    pages = [root / "README.md", root / "client/README.md", *(root / "docs").rglob("*.md")]
    code = [span for page in pages for span in _CODE.findall(page.read_text(encoding="utf-8"))]
    code += [path.read_text(encoding="utf-8") for path in (root / "examples").glob("*.py")]
    words = set(re.findall(r"\w+", " ".join(code)))
    words |= set(_field_names(json.loads((root / "openapi/openapi.json").read_bytes())))
    names = {name for place in places if _is_python(place) for name in re.findall(r"\w+", place)}
    return sorted(words & names)


def _field_names(node):
    if isinstance(node, dict):
        yield from node.get("properties", ())
        if "in" in node:
            yield node["name"]
        node = list(node.values())
    if isinstance(node, list):
        for part in node:
            yield from _field_names(part)


def documented_breaks(old, new, shown):
    """As `breaks`, but a Python name that is not in `shown` may change or go."""
    classes = {place: _members(new, place) for place in new if _is_class(place)}
    found = breaks(*({p: n for p, n in side.items() if not _is_python(p)} for side in (old, new)))
    for owner in filter(_is_class, old):
        is_shown = owner.rpartition(".")[2] in shown
        kept = {*shown, "__init__"} if is_shown else shown
        members = {m: n for m, n in _members(old, owner).items() if m.split(INSIDE)[0] in kept}
        if owner not in new and is_shown:
            found.append(f"{owner} is gone")
            continue
        # A program uses what a call returns without naming its class, as in `run.finish()`.
        # So such a class may be renamed, if some class still has the members that are shown.
        successors = [classes[owner]] if owner in new else classes.values()
        fewest = min((_member_breaks(members, each, shown) for each in successors), key=len)
        found += [owner + INSIDE + line for line in fewest]
    return found


def _member_breaks(old, new, shown):
    """A parameter that is not shown by name may still be passed by position."""
    by_position = {(p.partition(INSIDE)[0], n["at"]): p for p, n in new.items() if "at" in n}
    promised = {}
    for place, node in old.items():
        method, _, parameter = place.partition(INSIDE)
        if place in new or not parameter or parameter in shown:
            promised[place] = node
        elif "at" in node:
            renamed = by_position.get((method, node["at"]), place)
            promised[place if renamed in old else renamed] = node
    return breaks(promised, new)


def _members(places, owner):
    prefix = owner + INSIDE
    return {p.removeprefix(prefix): node for p, node in places.items() if p.startswith(prefix)}


def _is_python(place):
    return place.startswith("skillyard.")


def _is_class(place):
    return _is_python(place) and INSIDE not in place
