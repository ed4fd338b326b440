"""Schemathesis on every route: no 5xx, and no reply outside the spec.

`FUZZ_EXAMPLES=25 FUZZ_SEED=7` makes a longer, different run.
"""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.access.calls import operations_in, route_calls
from tests.access.scene import ADMINS, NAMESPACE, set_scene
from tests.support.server import ok

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# What generators seldom or never make: text that Postgres, or UTF-8, cannot hold.
AWKWARD_IN_URL = "a\0\x1b[31m%_\\'"
AWKWARD_IN_JSON = AWKWARD_IN_URL + "\ud83d"


def test_no_request_gets_a_fault_or_a_reply_outside_the_spec(start_server, chat_endpoint):
    # With no worker, nothing that a request sets up is ever run or sent.
    server = start_server(max_requests_per_minute=0, chat_url=chat_endpoint.url)
    scene = set_scene(server)
    calls, spec = route_calls(server, scene), server.admin.read("/openapi.json")
    schema = schemathesis.openapi.from_dict(spec)
    faults = {}

    def check(case, response):
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as failures:
            request = response.request
            sent = getattr(request, "body", None) or getattr(request, "content", b"")
            for failure in failures.exceptions:
                summary = f"{case.operation.label}: {failure.title} {response.status_code}"
                faults.setdefault(summary, f"{request.url} {sent[:300]!r} {failure.message[:500]}")

    for name, (method, path, described) in operations_in(spec).items():
        operation, call = schema[path][method], calls.get(name)
        # Ids are never guessed, and that of these tokens is never given, so they stay valid.
        user = scene.users["admin" if not call or ADMINS[0] in call.rule.allowed else "owner"]
        real_path = call.path if call else {}
        for variant in awkward_variants(call, described, spec) if call else ():
            check(operation.Case(path_parameters=real_path), variant.send(user))
        for case in generated_cases(operation):
            aim_at_the_scene(case, real_path, server.url)
            headers = {"Authorization": f"Bearer {user.token}"}
            check(case, case.call(server.url, headers=headers, allow_redirects=False, timeout=60))

    assert not faults, "\n".join(f"{summary}\n    {case}" for summary, case in faults.items())
    for user in scene.users.values():
        ok(user.get("/v1/whoami"))


def generated_cases(operation):
    """Valid and invalid requests."""
    cases = []
    has_input = operation.body or operation.query or operation.path_parameters
    for mode in GenerationMode if has_input else [GenerationMode.POSITIVE]:

        @seed(SEED)
        @settings(
            max_examples=EXAMPLES,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        collect()
    return cases


def aim_at_the_scene(case, real_path, own_url):
    """A made-up name would end at a 404. `awkward_variants` tries those."""
    case.path_parameters = dict(real_path)
    for part in (case.query, case.body):
        if isinstance(part, dict):
            if isinstance(part.get("namespace"), str):
                part["namespace"] = NAMESPACE
            if isinstance(part.get("url"), str):
                part["url"] = f"{own_url}/hook"


def awkward_variants(call, operation, spec):
    """The request that works, with one awkward value at a time, and then as it is."""
    for parameter in operation.get("parameters", []):
        if parameter.get("in") in ("path", "query"):
            value = awkward(parameter["schema"], AWKWARD_IN_URL)
            yield call.changed(**{parameter["in"]: {parameter["name"]: value}})
    if call.body is not None and not call.is_otlp:
        body = not_null(operation["requestBody"]["content"]["application/json"]["schema"])
        fields = spec["components"]["schemas"][body["$ref"].rpartition("/")[2]]["properties"]
        for field, schema in fields.items():
            yield call.changed(body={field: awkward(schema, AWKWARD_IN_JSON)})
    yield call


def awkward(schema, text):
    by_type = {"integer": 10**30, "number": 10**30, "array": [text]}
    return by_type.get(not_null(schema).get("type"), text)


def not_null(schema):
    return schema.get("anyOf", [schema])[0]
