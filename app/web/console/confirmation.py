"""Asking "are you sure?" on a page of its own, which sends the same form again with the answer.

A handler calls `confirm` before it acts. A one-button form can instead carry its question, as
`ui.action(..., confirm=...)`, and the route then asks it before the handler runs.
"""

import hashlib

from app.web.console.request import ConsoleRequest


class Question(Exception):
    """Ends a request that still needs a yes. The route answers with the question's page."""

    def __init__(self, text: str, consequences: tuple[str, ...], yes: str) -> None:
        self.text = text
        self.consequences = consequences
        self.yes = yes
        # A yes covers only the words that were shown, so a changed situation is asked about again.
        self.answer = hashlib.sha256(ascii((text, consequences)).encode()).hexdigest()[:16]


class Cancelled(Exception):
    """Ends a request that only asks for its form again. The route answers with that form's page."""


def confirm(console: ConsoleRequest, text: str, *consequences: str, yes: str) -> None:
    """Returns only if the form carries a yes to this very question. `yes` labels the button."""
    question = Question(text, consequences, yes)
    if question.answer not in console.form.getlist("confirmed"):
        raise question


def check_answers(console: ConsoleRequest) -> None:
    """Stops a form that was cancelled, or whose own question has no yes yet."""
    if "cancel" in console.form:
        raise Cancelled
    if asked := console.form.get("ask"):
        # What follows the question mark says what a yes leads to.
        text, mark, rest = asked.rpartition("?")
        consequences = [rest.strip()] if mark and rest else []
        confirm(console, text + mark or asked, *consequences, yes=console.form.get("yes", "Yes"))
