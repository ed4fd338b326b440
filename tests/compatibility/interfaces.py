"""Every interface as a flat map of places, and the changes to one that would break a program.

A place is a route, field, function, argument, flag or setting. It either takes a value from the
program or gives one to it. It may come to take more, but not less, and to give new values, but
neither a new kind nor one value fewer.
"""

import dataclasses
import inspect
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel

import skillyard
from app.cli import cli as server_cli
from app.settings import Settings
from app.web.mcp.tools import TOOLS
from skillyard import models
from skillyard.cli.commands import build_cli

INSIDE = " > "
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_SHAPES = ("pattern", "format", "multipleOf", "uniqueItems")


def breaks(old, new):
    found = [f"{place} is gone" for place in old if place not in new]
    for place, now in new.items():
        if place in old:
            compare = _gives_worse if now.get("gives") else _takes_less
            found += [f"{place}: {what}" for what in compare(old[place], now)]
        elif now.get("required") and not now.get("gives") and place.rpartition(INSIDE)[0] in old:
            found.append(f"{place} is new and required")
    return found


def _takes_less(was, now):
    if now.get("required") and not was.get("required"):
        yield "is now required"
    for key in ("types", "values"):
        if key in now and (key not in was or not set(was[key]) <= set(now[key])):
            yield f"takes fewer {key}"
    yield from (f"{k} is higher" for k in _LOWER if k in now and now[k] > was.get(k, -1e99))
    yield from (f"{k} is lower" for k in _UPPER if k in now and now[k] < was.get(k, 1e99))
    if was.get("open") and not now.get("open"):
        yield "takes fewer unknown fields"
    yield from (f"has another {k}" for k in _SHAPES if now.get(k) not in (None, was.get(k)))
    yield from (f"has another {k}" for k in ("default", "at") if k in was and now.get(k) != was[k])


def _gives_worse(was, now):
    if was.get("required") and not now.get("required"):
        yield "may now be missing"
    if "types" in was and not set(now.get("types", ["any"])) <= set(was["types"]):
        yield "may now have another type"
    elif "format" in was and now.get("format") != was["format"]:
        yield "has another format"
    if "values" in now:
        yield from (f"no longer gives {v}" for v in was.get("values", ()) if v not in now["values"])


def http_places(spec):
    places, schemas = {}, spec["components"]["schemas"]
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            places[route] = {}
            places[f"{route}{INSIDE}credentials"] = _credentials(spec, operation)
            for parameter in operation.get("parameters", []):
                if "$ref" in parameter:
                    shared = parameter["$ref"].rpartition("/")[2]
                    parameter = spec["components"]["parameters"][shared]
                place = INSIDE.join([route, f"{parameter['in']} {parameter['name']}"])
                required = parameter.get("required", False)
                places |= _schema_places(place, parameter["schema"], schemas, required)
            body = operation.get("requestBody", {})
            for media_type, content in body.get("content", {}).items():
                # One more way to send the body asks nothing of those who use the first.
                required = body.get("required", False) and len(body["content"]) == 1
                place = INSIDE.join([route, media_type])
                places |= _schema_places(place, content.get("schema", {}), schemas, required)
            for status, reply in operation["responses"].items():
                if "$ref" not in reply:
                    places |= _reply_places(INSIDE.join([route, status]), reply, schemas)
    # The errors, which routes share. A route may stop giving one.
    for name, reply in spec["components"]["responses"].items():
        places |= _reply_places(name, reply, schemas)
    return places


def _credentials(spec, operation):
    ways = operation.get("security", spec.get("security"))
    if not ways or {} in ways:
        return {}
    return {"required": True, "values": [" and ".join(sorted(way)) for way in ways]}


def _reply_places(place, reply, schemas):
    content = reply.get("content", {})
    schema = next((content[kind].get("schema", {}) for kind in content if "json" in kind), {})
    places = _schema_places(place, schema, schemas, True, gives=True)
    return places | {f"{place} as {kind}": {} for kind in content}


def _schema_places(place, schema, schemas, required, gives=False, depth=0):
    options = _options(schema, schemas)
    node = {"required": required, "gives": gives}
    if all("type" in option for option in options):
        node["types"] = sorted({option["type"] for option in options})
    values = [option for option in options if option.get("type") != "null"]
    if values and all("enum" in option or "const" in option for option in values):
        node["values"] = sorted(str(v) for o in values for v in o.get("enum", [o.get("const")]))
    objects = [option for option in values if option.get("type") == "object"]
    node["open"] = any(option.get("additionalProperties", True) is True for option in objects)
    for option in [schema, *values]:
        node |= {k: option[k] for k in (*_LOWER, *_UPPER, *_SHAPES, "default") if k in option}
    places = {place: node}
    for option in values if depth < 8 else ():
        parts = dict(option.get("properties", {}))
        for key in ("items", "additionalProperties"):
            if isinstance(option.get(key), dict):
                parts["[]"] = option[key]
        parts |= {f"[{at}]": part for at, part in enumerate(option.get("prefixItems", ()))}
        for name, part in parts.items():
            needed = all(name in each.get("required", ()) for each in values)
            places |= _schema_places(place + INSIDE + name, part, schemas, needed, gives, depth + 1)
    return places


def _options(schema, schemas):
    if "$ref" in schema:
        return _options(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    union = schema.get("anyOf") or schema.get("oneOf")
    return [each for option in union for each in _options(option, schemas)] if union else [schema]


def program_places():
    """All but HTTP: the client's library, both commands, MCP's tools and the settings."""
    places = {}
    for name, field in Settings.model_fields.items():
        places[f"SKILLYARD_{name.upper()}"] = node = {}
        if not field.default_factory:  # Those depend on who runs it.
            node["default"] = repr(field.default)
    for name in skillyard.__all__:
        places |= _class_places(f"skillyard.{name}", getattr(skillyard, name))
    for name, model in vars(models).items():
        if inspect.isclass(model) and model.__module__.startswith(models.__name__):
            places |= _class_places(f"skillyard.models.{name}", model)
    for name, cli in (("skillyard", build_cli()), ("skillyard-server", server_cli)):
        places |= _command_places(name, typer.main.get_command(cli))
    for tool in TOOLS:
        places |= _schema_places(f"MCP {tool.name}", tool.listing.input_schema, {}, False)
    return {
        place: {k: v for k, v in node.items() if v is not False} for place, node in places.items()
    }


def _class_places(place, kind):
    places = {place: {}}
    if not inspect.isclass(kind):
        return places
    if issubclass(kind, BaseModel):
        own = (name for name in dir(kind) if not hasattr(BaseModel, name) and name[0] != "_")
        return places | {place + INSIDE + n: {"gives": True} for n in (*kind.model_fields, *own)}
    if dataclasses.is_dataclass(kind):
        places |= {place + INSIDE + f.name: {"gives": True} for f in dataclasses.fields(kind)}
    for name, member in inspect.getmembers(kind):
        is_ours = str(getattr(member, "__module__", "")).startswith("skillyard")
        if isinstance(member, property) and name[0] != "_":
            places[place + INSIDE + name] = {"gives": True}
        elif is_ours and callable(member) and (name[0] != "_" or name == "__init__"):
            places |= _function_places(place + INSIDE + name, member)
    return places


def _function_places(place, function):
    places = {place: {}}
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_open = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        node = {"required": parameter.default is parameter.empty and not is_open}
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            node["at"] = at
        if parameter.default is not parameter.empty:
            node["default"] = repr(parameter.default)
        places[place + INSIDE + parameter.name] = node
    return places


def _command_places(place, command):
    places = {place: {}}
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        node = {"required": parameter.required}
        if not parameter.required:
            node["default"] = str(parameter.default)
        if parameter.envvar:
            places[f"{place}{INSIDE}${parameter.envvar}"] = {}
        if get_origin(annotation := parameter.type_descriptor.annotation) is Literal:
            node["values"] = sorted(map(str, get_args(annotation)))
        if parameter in arguments:
            places[f"{place}{INSIDE}argument {arguments.index(parameter) + 1}"] = node
        else:
            for at, flag in enumerate([*parameter.opts, *parameter.secondary_opts]):
                places[place + INSIDE + flag] = node | {"required": parameter.required and not at}
    for name, part in getattr(command, "commands", {}).items():
        places |= _command_places(f"{place} {name}", part)
    return places
