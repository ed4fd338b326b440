"""Whether a routine is a whole sub-task that an agent could follow, and would learn from."""

from collections import Counter
from collections.abc import Callable, Sequence

from app.learning.induction.mining.addresses import find_address
from app.learning.induction.mining.candidates import MIN_TASKS
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.origins import menu_items, shared_values
from app.learning.induction.mining.pages import can_be_found
from app.learning.induction.mining.plans import Plan, PlannedStep, Variable
from app.learning.induction.mining.sequels import is_detour
from app.learning.induction.mining.shapes import Act, Trace
from app.learning.induction.mining.ui_roles import KEYS, gesture_of

# Among this many tasks, two can share a short stretch by chance, so a routine then usually needs a
# third task.
MANY_TASKS = 20
_LONG_STEPS = 3
# An agent has few tools, so calls line up by chance more often than clicks do.
_TASKS_FOR_TOOLS = 4
# Steps are no example to follow if more than this share of the runs that they come from failed.
_MAX_FAILED_SHARE = 2 / 3


class Judge:
    def __init__(self, traces: Sequence[Trace]) -> None:
        users = {(act.shape, trace.task) for trace in traces for act in trace.acts}
        self._tasks_using = Counter(shape for shape, _ in users)
        self._has_many_tasks = len({trace.task for trace in traces}) >= MANY_TASKS

    def is_worth_having(self, plan: Plan, is_news: Callable[[], bool]) -> bool:
        failed = [each.trace.episode.success is False for each in plan.routine.occurrences]
        if sum(failed) > _MAX_FAILED_SHARE * len(failed):
            return False
        if sum(not is_detour(each) for each in plan.sample) < MIN_TASKS:
            return False
        finishes = len(plan.steps) >= _LONG_STEPS and _mostly(plan, lambda each: not each.after)
        is_on_screen = any(step.gesture != "call" for step in plan.steps)
        if is_on_screen:
            finishes &= any(step.gesture == "enter" for step in plan.steps)
        if self._has_many_tasks and len(plan.sample) == MIN_TASKS and not finishes:
            return False
        if is_on_screen:
            is_whole = _starts_afresh(plan) and _comes_to_rest(plan)
            if self._has_many_tasks and (_is_evident(plan) or _starts_needlessly(plan)):
                return False
            return is_whole and _can_be_followed(plan) and not self._is_slight(plan)
        if any(step.shape.command for step in plan.steps):
            return True
        if not self._holds_together(plan):
            return False
        if not self._has_many_tasks:
            return True
        if len(plan.sample) < _TASKS_FOR_TOOLS:
            return False
        # An agent can see from the list of tools that one call needs another's result. So a routine
        # that mostly passes values on must have more to tell.
        return not _mostly(plan, _hands_on) or is_news()

    def _is_slight(self, plan: Plan) -> bool:
        """Whether it is a two-step routine with too few tasks. The way to a page is exempt."""
        is_rare = self._has_many_tasks and len(plan.sample) <= MIN_TASKS + 1
        return is_rare and len(plan.steps) < _LONG_STEPS and plan.steps[-1].gesture != "visit"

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


def _hands_on(each: Occurrence) -> bool:
    """Whether the last call took a value that an earlier one returned or took."""
    *earlier, last = each.acts
    positions = {position for act in earlier for position in (act.move.position, *act.rounds)}
    taken = {value for act in earlier for value in act.move.origins}
    origins = last.move.origins.items()
    return any(value in taken or origin.position in positions for value, origin in origins)


def is_a_chain(plan: Plan) -> bool:
    """Whether it is long, and each earlier call always supplied a value to a later one."""

    def supplies(each: Occurrence, index: int) -> bool:
        earlier, later = each.acts[index], each.acts[index + 1 :]
        used = {origin.position for act in later for origin in act.move.origins.values()}
        return not used.isdisjoint([earlier.move.position, *earlier.rounds])

    earlier = range(len(plan.steps) - 1)
    is_long = len(plan.steps) >= _LONG_STEPS
    return is_long and all(supplies(each, index) for each in plan.sample for index in earlier)


def _is_evident(plan: Plan) -> bool:
    """Whether the page itself shows all that the steps would tell."""
    if not plan.sample[0].acts[0].move.page:
        return False
    first, *_, last = plan.steps
    is_short = len(plan.steps) < _LONG_STEPS
    # It leaves a form unsent, or only takes a search box's suggestion.
    if last.gesture == "enter" or (
        is_short and (first.gesture, last.gesture) == ("search", "pick")
    ):
        return True
    if not is_short or find_address(plan):
        return False
    if last.gesture == "pick":
        is_menu = any(len(runs) > MIN_TASKS for runs in menu_items(plan.sample).values())
        return not (is_menu or any(shared_values(plan, variable) for variable in plan.variables))
    # One field, and a button that says what it does with it.
    says_it = last.gesture == "push" and (last.shape.label or "").lower() != "save"
    return first.gesture == "search" or (first.gesture == "enter" and says_it)


def _starts_needlessly(plan: Plan) -> bool:
    """Whether it only opens a page and searches the whole site, which any page allows."""

    def leaves(each: Occurrence) -> bool:
        opened, results = each.acts[0].move.next_page, each.acts[-1].move.next_page
        return bool(opened and results and not results.startswith(opened.rstrip("/")))

    gestures = [step.gesture for step in plan.steps]
    return gestures == ["visit", "search", "confirm"] and _mostly(plan, leaves)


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
    """Whether the act led to another page. If the paths are unknown, any link is assumed to."""
    if act.move.page and act.move.next_page:
        return act.move.page != act.move.next_page
    return gesture_of(act) == "visit"


def _mostly(plan: Plan, holds: Callable[[Occurrence], bool]) -> bool:
    return sum(map(holds, plan.sample)) > len(plan.sample) / 2
