"""One run of a real framework, for `check-frameworks`: framework_agent.py SETUP

It finds an order, fails to refund it, refunds it and answers. The run goes out through the stock
exporter, which OTEL_* variables set up, and again as the framework's own message objects.
"""

import json
import sys
from contextlib import nullcontext
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

from skillyard import Client

TASK, ANSWER = "Refund the last order of jo@example.com", "Refunded order 41."
CALLS = [
    ("find_orders", {"email": "jo@example.com"}),
    ("refund", {"order_id": 14}),
    ("refund", {"order_id": 41}),
]
# Of each call to the model. The input includes what was read from the cache.
INPUT, CACHED, OUTPUT = 120, 20, 12


def tools(error: type[Exception]) -> list[Any]:
    def find_orders(email: str) -> str:
        """List a customer's orders."""
        return '[{"id": 41}]'

    def refund(order_id: int) -> str:
        """Refund an order."""
        if order_id != 41:
            raise error("No such order")
        return "refunded"

    return [find_orders, refund]


def run_pydantic_ai(_: list[str]) -> list[Any]:
    from pydantic_ai import Agent, ModelResponse, ModelRetry, RequestUsage, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    parts = iter([*(ToolCallPart(*call) for call in CALLS), TextPart(ANSWER)])

    def reply(*_: object) -> ModelResponse:
        usage = RequestUsage(input_tokens=INPUT, cache_read_tokens=CACHED, output_tokens=OUTPUT)
        return ModelResponse([next(parts)], usage=usage)

    Agent.instrument_all()
    agent = Agent(FunctionModel(reply), instructions="Be brief.", tools=tools(ModelRetry))
    return agent.run_sync(TASK).all_messages()


def run_langgraph(_: list[str]) -> list[Any]:
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.tools import StructuredTool, ToolException
    from openinference.instrumentation.langchain import LangChainInstrumentor

    class Model(GenericFakeChatModel):
        def bind_tools(self, *_: object, **__: object) -> Any:
            return self

    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage |= {"input_token_details": {"cache_read": CACHED}}
    calls = [{"name": name, "args": args, "id": f"c{n}"} for n, (name, args) in enumerate(CALLS)]
    replies = [AIMessage("", tool_calls=[call], usage_metadata=usage) for call in calls]
    model = Model(messages=iter([*replies, AIMessage(ANSWER, usage_metadata=usage)]))
    given = [StructuredTool.from_function(f, handle_tool_error=True) for f in tools(ToolException)]
    LangChainInstrumentor().instrument()
    agent = create_agent(model, given, system_prompt="Be brief.")
    return agent.invoke({"messages": [("user", TASK)]})["messages"]


def run_openai_agents(instrumentations: list[str]) -> list[Any]:
    import agents

    # The SDK's own processor would send the trace to OpenAI.
    agents.set_trace_processors([])
    if "genai" in instrumentations:
        from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor

        OpenAIAgentsInstrumentor().instrument()
    if "openinference" in instrumentations:
        from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

        OpenAIAgentsInstrumentor().instrument(exclusive_processor=False)
    if "client" in instrumentations:
        from openinference.instrumentation.openai import OpenAIInstrumentor

        OpenAIInstrumentor().instrument()
    model = agents.OpenAIResponsesModel("gpt-5", scripted_openai())
    given = [agents.function_tool(function) for function in tools(ValueError)]
    agent = agents.Agent("support", instructions="Be brief.", tools=given, model=model)
    return [{"role": "user", "content": TASK}, *agents.Runner.run_sync(agent, TASK).new_items]


def scripted_openai() -> Any:
    """The SDK's test model leaves its messages out of traces, so the real client gets a script."""
    import httpx2
    from openai import AsyncOpenAI

    items = [
        {"type": "function_call", "call_id": f"c{n}", "name": name, "arguments": json.dumps(args)}
        for n, (name, args) in enumerate(CALLS)
    ]
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    items.append({"type": "message", "role": "assistant", "content": [text]})
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage |= {"input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 0}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}}
    common = {"object": "response", "created_at": 1, "model": "gpt-5", "usage": usage, "tools": []}
    replies = (
        common | {"id": f"r{n}", "output": [item | {"id": f"i{n}", "status": "completed"}]}
        for n, item in enumerate(items)
    )
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=next(replies)))
    http = httpx2.AsyncClient(transport=transport)
    return AsyncOpenAI(api_key="none", base_url="http://model.invalid", http_client=http)


def main(setup: str) -> None:
    framework, *options = setup.split("+")
    provider = TracerProvider()
    processor = SimpleSpanProcessor if "unbatched" in options else BatchSpanProcessor
    provider.add_span_processor(processor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    runners = {
        "pydantic-ai": run_pydantic_ai,
        "langgraph": run_langgraph,
        "openai-agents": run_openai_agents,
    }
    # Without a span around them, two instrumentations would each start a trace of their own.
    with (
        trace.get_tracer("shop").start_as_current_span("request") if options[1:] else nullcontext()
    ):
        messages = runners[framework](options)
    provider.shutdown()
    with Client() as client:
        client.record_episode(f"{setup}:messages", messages=messages)


if __name__ == "__main__":
    main(sys.argv[1])
