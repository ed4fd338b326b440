"""The requests, each of which exceeds one limit."""

import gzip
import io
import json
import tarfile
import uuid
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from app.episodes.traces.otlp import MAX_SPANS
from app.settings import Settings

TIMES = 10
LIMITS = Settings.model_construct()

JSON, MARKDOWN, ZIP, GZIP = (
    "application/json",
    "text/markdown",
    "application/zip",
    "application/gzip",
)
PROTOBUF = "application/x-protobuf"
SKILL_MD = "---\nname: big\ndescription: A big skill.\n{}---\nDo it.\n"
SKILL = {"name": "big", "description": "A big skill.", "body": "Do it."}
PUBLISH, MCP, EPISODE = "POST /v1/skills", "POST /mcp", "/v1/episodes/default/run"
IMPORT, TRACES = "POST /v1/imports", "POST /v1/traces"
SERVED = "/v1/skills/default/small"
RESULTS = f"POST {SERVED}/versions/1/evals/results"


@dataclass(frozen=True)
class Attempt:
    what: str
    # What the refusal must name.
    limit: str
    request: str
    # A number stands for that many spaces, which are made as they are sent.
    body: bytes | int = b""
    media_type: str = JSON
    chunked: bool = False
    extra_header: str = ""


def bodies() -> Iterator[Attempt]:
    for what, limit, request, media_type in (
        ("A SKILL.md", "skill_md_bytes", PUBLISH, MARKDOWN),
        ("A zip", "skill_bytes", PUBLISH, ZIP),
        ("A skill as JSON", "skill_bytes", PUBLISH, JSON),
        ("A skill to test", "skill_bytes", "POST /v1/test-runs", GZIP),
        ("A preview", "skill_bytes", "POST /v1/utility/preview", JSON),
        ("An episode", "episode_part_bytes", f"PUT {EPISODE}", JSON),
        ("An import", "skill_bytes", IMPORT, JSON),
        ("An import's preview", "skill_bytes", f"{IMPORT}/previews", JSON),
        ("A skill to evaluate", "skill_bytes", "POST /v1/eval-runs", JSON),
        ("An eval's results", "request_bytes", RESULTS, JSON),
        ("An eval's step", "request_bytes", f"PUT /v1/eval-runs/{uuid.uuid4()}/steps/1", JSON),
        ("Traces", "trace_bytes", TRACES, PROTOBUF),
        ("A search", "request_bytes", "POST /v1/search", JSON),
        ("An MCP message", "request_bytes", MCP, JSON),
    ):
        size = TIMES * getattr(LIMITS, f"max_{limit}")
        declared = Attempt(f"{what}, length declared", limit, request, size, media_type)
        yield declared
        yield replace(declared, what=f"{what}, chunked", chunked=True)
    for request, limit in (
        ("POST /v1/logins", "without a token"),
        ("POST /v1/logins/collect", "without a token"),
        ("POST /v1/logout", "request_bytes"),
        ("POST /v1/people/ann/disable", "request_bytes"),
    ):
        size = TIMES * LIMITS.max_request_bytes
        yield Attempt("A login or a person, chunked", limit, request, size, chunked=True)


def archives() -> Iterator[Attempt]:
    bomb = {"zeros": bytes(TIMES * LIMITS.max_skill_bytes)}
    many = {f"{n}.txt": b"" for n in range(TIMES * LIMITS.max_skill_files)}
    long = {"SKILL.md": SKILL_MD.format("").encode() + b"a" * TIMES * LIMITS.max_skill_md_bytes}
    for what, limit, files in (
        ("A bomb", "skill_bytes", bomb),
        ("Files", "skill_files", many),
        ("A SKILL.md", "skill_md_bytes", long),
    ):
        folder = {"SKILL.md": SKILL_MD.format("").encode()} | files
        yield Attempt(f"{what} in a zip", limit, PUBLISH, _zipped(folder), ZIP)
        yield Attempt(f"{what} in a tar.gz", limit, PUBLISH, _tarred(folder), GZIP)
    packed = gzip.compress(bytes(TIMES * LIMITS.max_trace_bytes), 1)
    header = "Content-Encoding: gzip\r\n"
    yield Attempt("A bomb as traces", "trace_bytes", TRACES, packed, PROTOBUF, extra_header=header)


def nesting() -> Iterator[Attempt]:
    depth = TIMES * LIMITS.max_nesting
    nested = "[" * depth + "]" * depth
    for request in (PUBLISH, f"PUT {EPISODE}", MCP, IMPORT, TRACES, RESULTS):
        yield Attempt("Nested JSON", "nesting", request, nested.encode())
    steps = [{"action": {"name": "go", "arguments": nested}}]
    episode = _json(task="Do it.", steps=steps)
    yield Attempt("Nested JSON in a string", "nesting", f"PUT {EPISODE}", episode)
    indented = "".join(f"{' ' * level}a:\n" for level in range(depth))
    aliases = "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(10)
    )
    for what, limit, frontmatter in (
        ("Nested YAML, in brackets", "nesting", f"a: {nested}\n"),
        ("Nested YAML, indented", "nesting", indented),
        ("YAML aliases for 10^10 values", "alias", aliases),
    ):
        yield Attempt(what, limit, PUBLISH, SKILL_MD.format(frontmatter).encode(), MARKDOWN)


def counts() -> Iterator[Attempt]:
    files = [{"path": f"{n}.txt", "content": ""} for n in range(TIMES * LIMITS.max_skill_files)]
    yield Attempt("Files in JSON", "skill_files", PUBLISH, _json(**SKILL, files=files))
    # Only twice the limit is sent, since ten times would reach the limit on JSON values first.
    steps = [{"action": "go"}] * 2 * LIMITS.max_episode_steps
    for what, request, body in (
        ("Steps", f"PUT {EPISODE}", _json(steps=steps)),
        ("Streamed steps", f"POST {EPISODE}/steps", _json(steps=steps)),
        (
            "Steps",
            MCP,
            _tool("finish_episode", episode="run", task="Go", success=True, steps=steps),
        ),
    ):
        yield Attempt(what, "episode_steps", request, body)
    turn = [{"role": role, "content": "Hi."} for role in ("user", "assistant")]
    body = _json(messages=turn * 2 * LIMITS.max_episode_steps)
    yield Attempt("Steps as messages", "json_values", f"PUT {EPISODE}", body)
    skills = [{"name": "a", "description": "A."}] * TIMES * LIMITS.max_preview_texts
    yield Attempt("Skills", "preview_texts", "POST /v1/utility/preview", _json(skills=skills))
    sent = [{"media_type": MARKDOWN, "content": ""}] * TIMES * 100
    yield Attempt("Skills", "100 items", IMPORT, _json(skills=sent))
    deleted = _json(repository="a.test/b", names=["a"] * TIMES * 100)
    yield Attempt("Names", "100 items", "POST /v1/mirrors/deletions", deleted)
    results = _json(files=dict.fromkeys(map(str, range(TIMES * 5000)), ""))
    yield Attempt("Files", "5000 items", RESULTS, results)
    yield Attempt("Spans", "spans", TRACES, _spans(TIMES * MAX_SPANS), PROTOBUF)
    # These bodies hold as many items as fit, since each item would be an object in memory.
    for request, field, size in (
        (PUBLISH, "files", LIMITS.max_skill_bytes),
        (f"PUT {EPISODE}", "steps", LIMITS.max_episode_part_bytes),
    ):
        body = f'{{"{field}":[{"{}," * (size // 3 - 10)}{{}}]}}'.encode()
        yield Attempt(f"A body full of empty {field}", "json_values", request, body)
        # This body stays just under the limit on JSON values, and each of its items is invalid.
        body = _json(**SKILL, **{field: [{}] * (LIMITS.max_json_values // 2 - 10)})
        yield Attempt(f"Invalid {field}", "required", request, body)
    unknown = dict.fromkeys(map(str, range(LIMITS.max_json_values - 10)), 0)
    yield Attempt("Unknown fields", "1,000 fields", PUBLISH, _json(**unknown))


def texts() -> Iterator[Attempt]:
    text = "word " * (TIMES * LIMITS.max_text_bytes // 5)
    report = {"outcome": "success", "note": text}
    for what, request, body in (
        ("A query", "POST /v1/search", _json(q=text)),
        ("A query", MCP, _tool("search_skills", task=text)),
        ("A note", f"POST {SERVED}/experiences", _json(**report)),
        ("A note", MCP, _tool("report_experience", name="small", **report)),
        ("A comment", f"POST {SERVED}/versions/1/reviews", _json(decision="yank", comment=text)),
        ("A task", "POST /v1/tasks", _json(tasks=[text])),
        ("A task", f"PUT {EPISODE}", _json(task=text)),
        ("A scratchpad", f"PUT {EPISODE}/scratchpad", _json(text=text)),
    ):
        yield Attempt(what, "text_bytes", request, body)
    in_url = f"GET /v1/search?q={text.replace(' ', '+')}"
    yield Attempt("A query in the URL", "URL and headers", in_url)
    header = f"X-Padding: {text}\r\n"
    yield Attempt("A header", "URL and headers", "GET /healthz", extra_header=header)
    long = "a" * TIMES * LIMITS.max_skill_md_bytes
    yield Attempt("A SKILL.md in JSON", "skill_md_bytes", PUBLISH, _json(**SKILL | {"body": long}))
    # Ten times this limit is also over the limit on the whole body, so three times is tried too.
    for times, limit in ((3, "observation_bytes"), (TIMES, "request_bytes")):
        seen = {"observation": "a" * times * LIMITS.max_observation_bytes, "goal": "Go."}
        what = f"An observation, {times} times"
        yield Attempt(what, limit, "POST /v1/recall", _json(**seen))
        yield Attempt(what, limit, MCP, _tool("recall_actions", **seen))


def _json(**fields: object) -> bytes:
    return json.dumps(fields).encode()


def _tool(tool: str, **arguments: object) -> bytes:
    params = {"name": tool, "arguments": arguments}
    return _json(jsonrpc="2.0", id=1, method="tools/call", params=params)


def _spans(count: int) -> bytes:
    request = ExportTraceServiceRequest()
    request.resource_spans.add().scope_spans.add().spans.add(trace_id=b"t" * 16, span_id=b"s" * 8)
    # Protobuf messages that follow each other are read as one, with their lists joined.
    return count * request.SerializeToString()


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def _tarred(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with gzip.open(buffer, "wb", 1) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
