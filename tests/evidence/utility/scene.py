"""A small shop's tasks, and skills that fit them well, too well and not at all."""

from app.evidence.utility.jobs import refresh_utility
from tests.support.server import ok

ORDERS = [
    "Refund order 1042 because the parcel never arrived",
    "Cancel my order and give me my money back",
    "The customer wants a refund for the damaged shoes in her order",
    "Return the blue jacket from order 77 for a refund",
    "Refund the shipping cost of a late order",
    "Cancel order 310, which was placed twice",
    "Issue a partial refund for the item missing from an order",
    "Check the status of the refund for order 5531",
]
FLIGHTS = [
    "Book a flight from Oslo to Lisbon on Friday",
    "Find the cheapest flight to Tokyo and book it",
    "Book a return flight to Madrid for two people",
]
LOGO = "Redraw the company logo in purple for the spring newsletter"
TASKS = [*ORDERS, *FLIGHTS, LOGO]

SKILLS = {
    "refunds": "Cancel a customer's order or refund it, in full or in part.",
    "logo": LOGO,
    "genes": "Align RNA sequencing reads to a reference genome.",
}
VERDICTS = {"refunds": "useful", "logo": "too_specific", "genes": "off_topic"}


def post_tasks(user, tasks=TASKS, **fields):
    return ok(user.post("/v1/tasks", json={"tasks": tasks, **fields}))


def serve_skills(user, **fields):
    return {name: user.serve(name, text, **fields) for name, text in SKILLS.items()}


def utility_of(user, name, namespace="default", **params):
    return user.read(f"/v1/skills/{namespace}/{name}/utility", **params)


def refresh(server):
    """Run each namespace's job here and now, without its delays."""
    server.sql("UPDATE scored_corpora SET rests_until = now()")
    server.sql("DELETE FROM procrastinate_jobs")
    for (namespace_id,) in server.sql("SELECT id FROM namespaces"):
        refresh_utility(server.registry, namespace_id)


def pending_jobs(server):
    return server.admin.read("/v1/status")["jobs_pending"]
