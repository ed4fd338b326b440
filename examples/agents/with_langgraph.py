"""A LangGraph agent that gets skills and sends its run as a trace.

    pip install langchain openinference-instrumentation-langchain \
        opentelemetry-sdk opentelemetry-exporter-otlp-proto-http

Set SKILLYARD_URL and SKILLYARD_TOKEN. It runs on the framework's test model, so it needs no key.
"""

import os
from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from skillyard import Client

exporter = OTLPSpanExporter(
    f"{os.environ['SKILLYARD_URL'].rstrip('/')}/v1/traces",
    headers={"Authorization": f"Bearer {os.environ['SKILLYARD_TOKEN']}"},
)
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))
LangChainInstrumentor().instrument(tracer_provider=provider)


class FakeModel(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> Self:
        return self


def explain_query(sql: str) -> str:
    """Show the plan of a query."""
    return "Seq Scan on orders"


call = {"name": "explain_query", "args": {"sql": "SELECT * FROM orders"}, "id": "1"}
model = FakeModel(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Add an index.")]))

with Client() as client, client.episode("Find out why a SQL query is slow") as run:
    skills = [client.get_skill(hit, q=run.task).body for hit in run.search().results]
    agent = create_agent(model, [explain_query], system_prompt="\n\n".join(skills))
    # This metadata puts the trace's steps into the episode that the search named.
    config = {"metadata": {"skillyard.episode": run.id}}
    state = agent.invoke({"messages": [("user", run.task)]}, config)
    run.finish(success="index" in state["messages"][-1].text)

provider.shutdown()
print(f"Skills found: {len(skills)}. See: skillyard episode show {run.id}")
