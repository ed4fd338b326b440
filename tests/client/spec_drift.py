"""Where the client's models differ from the replies that the OpenAPI spec describes."""

from collections import defaultdict
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

_PYTHON_TYPES = {
    "null": {NoneType},
    "boolean": {bool},
    "integer": {int, float},
    "number": {float},
    "string": {str, datetime, UUID},
    "array": {list, tuple},
    "object": {dict, BaseModel},
}


class Comparison:
    def __init__(self, spec):
        self._schemas = spec["components"]["schemas"]
        self.differences = set()
        self.properties = defaultdict(set)
        """For each model, the properties of all the schemas that it was compared with."""

    def compare_reply(self, model, schema, *, is_item):
        if is_item:
            schema = self._resolved(schema)["properties"]["items"]["items"]
        self._compare(model, schema, model.__name__)

    def _resolved(self, schema):
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _compare(self, annotation, schema, where):
        """Notes each value that `schema` allows and `annotation` would refuse or leave untyped."""
        if annotation is Any:
            return
        schema = self._resolved(schema)
        for alternative in schema.get("anyOf") or schema.get("oneOf") or ():
            self._compare(annotation, alternative, where)
        if "type" not in schema:
            return
        is_union = get_origin(annotation) in (Union, UnionType)
        options = get_args(annotation) if is_union else [annotation]
        fitting = [one for one in options if _kind(one) in _PYTHON_TYPES[schema["type"]]]
        if fitting:
            self._compare_parts(fitting[0], schema, where)
        else:
            self.differences.add(f"{where} may be of type {schema['type']}")

    def _compare_parts(self, annotation, schema, where):
        if _kind(annotation) is BaseModel:
            self._compare_fields(annotation, schema)
        elif _kind(annotation) is list:
            self._compare(get_args(annotation)[0], schema.get("items", {}), where)
        elif isinstance(values := schema.get("additionalProperties"), dict):
            self._compare(get_args(annotation)[1], values, where)

    def _compare_fields(self, model, schema):
        model.model_rebuild()
        properties = schema.get("properties", {})
        self.properties[model] |= properties.keys()
        for name, field in model.model_fields.items():
            if name in properties:
                self._compare(field.annotation, properties[name], f"{model.__name__}.{name}")
            elif field.is_required():
                self.differences.add(f"{model.__name__}.{name} is required, but is not sent")
        for name in properties.keys() - model.model_fields.keys():
            self.differences.add(f"{model.__name__}.{name} is missing")

    def never_sent(self):
        return {
            f"{model.__name__}.{name}"
            for model, sent in self.properties.items()
            for name in model.model_fields.keys() - sent
        }


def _kind(annotation):
    kind = get_origin(annotation) or annotation
    return BaseModel if issubclass(kind, BaseModel) else kind
