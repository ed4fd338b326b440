"""An agent of the OpenAI Agents SDK that gets skills and sends its run as a transcript.

    pip install openai-agents

Set SKILLYARD_URL and SKILLYARD_TOKEN. It runs on the framework's test model, so it needs no key.
That model leaves its messages out of traces. With a real one, you can send a trace instead.
"""

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from skillyard import Client


@function_tool
def explain_query(sql: str) -> str:
    """Show the plan of a query."""
    return "Seq Scan on orders"


call = function_call("explain_query", {"sql": "SELECT * FROM orders"}, call_id="1")
model = ScriptedModel([[call], [assistant_message("Add an index.")]])

with Client() as client, client.episode("Find out why a SQL query is slow") as run:
    skills = [client.get_skill(hit, q=run.task).body for hit in run.search().results]
    agent = Agent("dba", instructions="\n\n".join(skills), tools=[explain_query], model=model)
    result = Runner.run_sync(agent, run.task, run_config=RunConfig(tracing_disabled=True))
    tokens = result.context_wrapper.usage.total_tokens
    client.record_episode(run.id, messages=result.to_input_list(), tokens=tokens or None)
    run.finish(success="index" in result.final_output)

print(f"Skills found: {len(skills)}. See: skillyard episode show {run.id}")
