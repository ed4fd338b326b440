"""Two agents share a skill: one works it out and publishes it, the other finds and runs it.

Start a registry with `scripts/serve`, log in as its admin, then run this file.
It makes a namespace of its own, and a token for each agent that it revokes at the end.
The agents are scripts, so no model is needed. Every call to the registry is real.
"""

import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

from skillyard import Client, File, SkillyardError

SCRIPT = b"""\
import csv, sys
from decimal import Decimal

path, column = sys.argv[1:]
with open(path, encoding="utf-8-sig", newline="") as stream:
    cells = [row[column] for row in csv.DictReader(stream, delimiter=";")]
print(sum(Decimal(cell.replace(".", "").replace(",", ".")) for cell in cells))
"""


def run_script(script: Path, table: str, column: str) -> str:
    path = script.with_name("table.csv")
    path.write_text(table, encoding="utf-8-sig")
    return subprocess.check_output([sys.executable, script, path, column], text=True).strip()


def first_agent(client: Client, namespace: str, work: Path) -> None:
    task = "Add up the amounts in a CSV export that has semicolons and decimal commas"
    with client.episode(task, namespace=namespace) as run:
        print(f"first agent: search gives {len(run.search().results)} skills")
        script = work / "total.py"
        script.write_bytes(SCRIPT)
        total = run_script(script, "item;amount\ndesk;1.200,50\nlamp;34,25\n", "amount")
        run.finish(success=total == "1234.75")
    if run.success:
        published = client.publish(
            namespace=namespace,
            name="sum-european-csv-column",
            description="Sum a column of a CSV file that has semicolons and decimal commas.",
            body="Run `python total.py <file> <column>`. A dot in a number groups thousands.",
            files=[File("total.py", SCRIPT)],
            granularity="subtask",
        )
        print(f"first agent: published {published.ref}, which is {published.status}")


def second_agent(client: Client, namespace: str, work: Path) -> None:
    task = "Total the price column of a semicolon CSV file with decimal commas"
    with client.episode(task, namespace=namespace) as run:
        hit = run.search().results[0]
        folder = client.pull(hit, work).path
        total = run_script(folder / "total.py", "price;part\n2.000,10;pump\n0,90;seal\n", "price")
        print(f"second agent: found {hit.ref}, and its script gives {total}")
        run.finish(success=total == "2001.00")
        if run.success:
            run.report(hit, effect="helped", note="It also reads a file that starts with a BOM.")
        else:
            run.report(hit, effect="hurt")


def main() -> None:
    with ExitStack() as stack:
        admin = stack.enter_context(Client())
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        namespace = admin.create_namespace(f"example-{uuid.uuid4().hex[:8]}").name

        def agent(name: str) -> Client:
            issued = admin.create_token(f"{namespace}-{name}", "agent", namespaces=[namespace])
            stack.callback(admin.revoke_token, issued.id)
            return stack.enter_context(Client(admin.url, issued.token))

        first_agent(agent("first"), namespace, work)
        (pending,) = admin.list_pending(namespace=namespace)
        print(f"reviewer: {pending.ref} is {admin.review(pending, 'approve').status}")
        second_agent(agent("second"), namespace, work)
        for entry in list(admin.list_pending_notes(namespace=namespace)):
            decided = admin.review_experience(entry, entry.id, "approve")
            print(f"reviewer: the note of {entry.reporter} is {decided.status}")
        for lesson in admin.get_memory(pending).lessons:
            print(f"the next agent also gets: {lesson.text}")


if __name__ == "__main__":
    try:
        main()
    except SkillyardError as error:
        sys.exit(f"error: {error}")
