"""Whether a routine is a whole sub-task that an agent could follow, and would learn from."""

from collections import Counter
from collections.abc import Callable, Sequence

from app.learning.induction.mining.candidates import MIN_TASKS
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.pages import can_be_found
from app.learning.induction.mining.plans import Plan, PlannedStep, Variable
from app.learning.induction.mining.shapes import Act, Trace
from app.learning.induction.mining.ui_roles import KEYS, gesture_of

# Among this many tasks, two share a short stretch by chance. It then takes one more.
MANY_TASKS = 20
_LONG_STEPS = 3
# An agent has few tools, so calls line up by chance more often than clicks do.
_TASKS_FOR_TOOLS = 4


class Judge:
    def __init__(self, traces: Sequence[Trace]) -> None:
        users = {(act.shape, trace.task) for trace in traces for act in trace.acts}
        self._tasks_using = Counter(shape for shape, _ in users)
        self._has_many_tasks = len({trace.task for trace in traces}) >= MANY_TASKS

    def is_worth_having(self, plan: Plan) -> bool:
        finishes = len(plan.steps) >= _LONG_STEPS and _mostly(plan, lambda each: not each.after)
        is_on_screen = any(step.gesture != "call" for step in plan.steps)
        if is_on_screen:
            finishes &= any(step.gesture == "enter" for step in plan.steps)
        if self._has_many_tasks and len(plan.sample) == MIN_TASKS and not finishes:
            return False
        if is_on_screen:
            return _can_be_followed(plan) and _starts_afresh(plan) and _comes_to_rest(plan)
        if any(step.shape.command for step in plan.steps):
            return True
        is_rare = self._has_many_tasks and len(plan.sample) < _TASKS_FOR_TOOLS
        return not is_rare and self._holds_together(plan)

    def _holds_together(self, plan: Plan) -> bool:
        """Whether the calls form one procedure, and are not neighbours by chance.

        They do if at least half of the tasks that make the last call use this routine, and that
        call takes no variable or one of known origin. Otherwise each earlier call must supply a
        value, or share one with a later call.
        """
        tasks = {each.trace.task for each in (*plan.routine.occurrences, *plan.routine.attempts)}
        values = _variables(plan.steps[-1])
        is_explained = not values or any(each.in_task or each.found for each in values)
        if 2 * len(tasks) >= self._tasks_using[plan.steps[-1].shape] and is_explained:
            return True
        suppliers = {found.step for variable in plan.variables for found in variable.found}
        return all(
            index in suppliers
            or any(_variables(step) & _variables(later) for later in plan.steps[index + 1 :])
            for index, step in enumerate(plan.steps[:-1])
        )


def _variables(step: PlannedStep) -> set[Variable]:
    return {value for value in step.values.values() if isinstance(value, Variable)}


def _can_be_followed(plan: Plan) -> bool:
    """Steps such as "click {button}", "press {key}" and "go to {url}" say nothing."""
    if any("url" in step.arguments for step in plan.steps) or not can_be_found(plan.sample):
        return False
    for variable in plan.variables:
        is_blind = variable.is_vague and plan.steps[variable.step].gesture == "pick"
        if variable.slot.argument in KEYS:
            return False
        if is_blind and (variable.step in (0, len(plan.steps) - 1) or not variable.in_task):
            return False
    return True


def _starts_afresh(plan: Plan) -> bool:
    """False if most runs were halfway through a form, so that these steps leave some of it out."""
    first = plan.steps[0].gesture

    def is_halfway(each: Occurrence) -> bool:
        if each.before is None or _has_moved_on(each.before):
            return False
        return gesture_of(each.before) == "enter" or first in ("push", "pick")

    return not _mostly(plan, is_halfway)


def _comes_to_rest(plan: Plan) -> bool:
    """A sub-task ends with a search, on another page, or with the run."""
    *earlier, last = plan.steps
    if last.gesture == "confirm" and earlier[-1].gesture in ("search", "enter"):
        return True
    if any(step.gesture == "search" for step in plan.steps[-3:-1]):
        return True
    return _mostly(plan, lambda each: each.after is None or _has_moved_on(each.acts[-1]))


def _has_moved_on(act: Act) -> bool:
    """Without the pages' addresses, a link is taken to open one."""
    if act.move.page and act.move.next_page:
        return act.move.page != act.move.next_page
    return gesture_of(act) == "visit"


def _mostly(plan: Plan, holds: Callable[[Occurrence], bool]) -> bool:
    return sum(map(holds, plan.sample)) > len(plan.sample) / 2
