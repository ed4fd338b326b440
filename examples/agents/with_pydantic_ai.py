"""A Pydantic AI agent that gets skills and sends its run as a trace.

    pip install pydantic-ai-slim opentelemetry-sdk opentelemetry-exporter-otlp-proto-http

Set SKILLYARD_URL and SKILLYARD_TOKEN. It runs on the framework's test model, so it needs no key.
"""

import os

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

from skillyard import Client

exporter = OTLPSpanExporter(
    f"{os.environ['SKILLYARD_URL'].rstrip('/')}/v1/traces",
    headers={"Authorization": f"Bearer {os.environ['SKILLYARD_TOKEN']}"},
)
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))
trace.set_tracer_provider(provider)
Agent.instrument_all()


def explain_query(sql: str) -> str:
    """Show the plan of a query."""
    return "Seq Scan on orders"


agent = Agent(TestModel(custom_output_text="Add an index."), name="dba", tools=[explain_query])

with Client() as client, client.episode("Find out why a SQL query is slow") as run:
    skills = [client.get_skill(hit, q=run.task).body for hit in run.search().results]
    # This attribute puts the trace's steps into the episode that the search named.
    with trace.get_tracer("dba").start_as_current_span("run") as span:
        span.set_attribute("skillyard.episode", run.id)
        result = agent.run_sync(run.task, instructions=skills)
    run.finish(success="index" in result.output)

provider.shutdown()
print(f"Skills found: {len(skills)}. See: skillyard episode show {run.id}")
