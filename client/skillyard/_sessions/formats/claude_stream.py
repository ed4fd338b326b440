"""The output of `claude -p --output-format stream-json`."""

from skillyard._sessions.formats.claude_messages import MessageReader
from skillyard._sessions.model import Tokens
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.rows import Row, number, string

_TOKEN_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeStreamReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._messages = MessageReader(recorder)
        self._results: dict[object, list[Row]] = {}

    def read(self, line: int, row: Row) -> None:
        kind, session = row.get("type"), self._recorder.session
        if kind in ("user", "assistant"):
            self._messages.read(row, from_subagent=bool(row.get("parent_tool_use_id")))
        elif kind == "system" and row.get("subtype") == "init":
            session.cwd = session.cwd or string(row.get("cwd"))
        elif kind == "result":
            seconds = number(row.get("duration_ms")) / 1000
            session.duration_seconds = (session.duration_seconds or 0) + seconds
            self._read_totals(row, row.get("uuid") or line)

    def _read_totals(self, result: Row, key: object) -> None:
        """A message is printed before its tokens are fully counted, so the result's totals win."""
        session = self._recorder.session
        # `modelUsage` accumulates across resumes and forks. Newer versions also give the increase
        # since the last result, which is preferred.
        if increase := result.get("model_usage_since_last_result"):
            self._results[key] = list(increase.values())
        elif totals := result.get("modelUsage"):
            self._results = {key: list(totals.values())}
        if usages := [usage for each in self._results.values() for usage in each]:
            self._recorder.usage = {
                at: Tokens(*(number(usage.get(name)) for name in _TOKEN_FIELDS))
                for at, usage in enumerate(usages)
            }
        if increase:
            session.cost_usd = sum(float(usage.get("costUSD") or 0) for usage in usages)
        elif result.get("total_cost_usd") is not None:
            session.cost_usd = float(result["total_cost_usd"])
