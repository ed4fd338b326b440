"""Whether skills help. Effects, which come from trials, are printed apart from observed rates."""

import re
from typing import Annotated

import typer

from skillyard._operations.evidence import Grouping
from skillyard._refs import SkillRef
from skillyard.cli.deciding import now_served, only_one
from skillyard.cli.output import note, one_line, print_json, print_table, say
from skillyard.cli.shared import InNamespace, Json, Skill, connect, namespace_option
from skillyard.models import Counts, Lift, Trial

_EFFECT = "Effect, measured by trials"
_OBSERVED = "Observed, not an effect"
_LIFT = ("lift in points", "95% interval", "shown", "withheld")
_COUNTS = ("reports", "reporters", "success rate", "helped", "hurt", "unused")
_UNNAMED = "(not named)"

OneNamespace = Annotated[str | None, namespace_option("Which to measure; otherwise `default`.")]


def evidence(skill: Skill, as_json: Json = False) -> None:
    """Show what trials and reports say of a version, by default the one served last."""
    with connect() as client:
        found = client.get_evidence(skill)
    if as_json:
        print_json(found)
        return
    say(f"{found.ref}: {_EFFECT.lower()}", bold=True)
    trials = [*found.trials, *filter(None, [found.candidate])]
    if not trials:
        say("None yet. A trial needs searches in episodes.")
        if not found.trials_on:
            turn_on = f"skillyard namespace update {found.namespace} --trials"
            say(f"Trials are off. An admin can turn them on with `{turn_on}`.")
    for trial in trials:
        _print_trial(trial)
    if any(trial.cost and trial.cost.tokens for trial in found.trials):
        say(f"Its own text has about {found.text_tokens:,} tokens, which the totals include.")
    for other in found.other_versions:
        doubt = "" if other.corroborated else ", unconfirmed"
        say(f"Version {other.version} {other.verdict}, against no skill{doubt}.")
    say(f"\n{_OBSERVED}", bold=True)
    observed = found.observed
    if not observed.reports:
        say("No reports.")
        return
    say(one_line(observed.notice))
    by_model = [(one.model or _UNNAMED, *_counts(one)) for one in observed.by_model]
    print_table(("model", *_COUNTS), [("(all)", *_counts(observed)), *by_model])


def impact(namespace: OneNamespace = None, as_json: Json = False) -> None:
    """Say what a namespace's skills together do to success and cost."""
    with connect() as client:
        found = client.get_impact(namespace=namespace)
    if as_json:
        print_json(found)
        return
    say(f"Impact of the skills in {found.namespace}", bold=True)
    _print_sentences(found.summary)


def transfer(
    namespace: InNamespace = None,
    by: Annotated[Grouping, typer.Option(help="Who counts as one agent.")] = "principal",
    as_json: Json = False,
) -> None:
    """Show how the skills that one agent or model published do for each of the others."""
    with connect() as client:
        view = client.get_transfer(namespace=namespace, by=by)
    if as_json:
        print_json(view)
        return
    cells = [((c.publisher or _UNNAMED, c.consumer or _UNNAMED), c) for c in view.cells]
    say(_EFFECT, bold=True)
    effects = ((*pair, *_lift(cell.effect)) for pair, cell in cells if cell.effect)
    print_table(("publisher", "consumer", *_LIFT), effects, "No trials.")
    say(f"\n{_OBSERVED}", bold=True)
    say(one_line(view.notice))
    rates = ((*pair, *_counts(cell.observed)) for pair, cell in cells if cell.observed)
    print_table(("publisher", "consumer", *_COUNTS), rates, "No reports.")


def alerts(namespace: InNamespace = None, as_json: Json = False) -> None:
    """List harm that too few principals confirm, and candidates that look worse."""
    with connect() as client:
        found = list(client.list_alerts(namespace=namespace))
    if as_json:
        print_json(found)
        return
    rows = ((one.ref, _baseline(one), *_lift(one), one.harmed or None) for one in found)
    print_table(("version", "against", *_LIFT, "kept from"), rows, "No alerts.")
    if found:
        note(
            "`skillyard evidence` has the detail. Then `review quarantine`, `promote` or `dismiss`."
        )


def dismiss(skill: Skill, as_json: Json = False) -> None:
    """End a version's alert and its warning. Principals that it harmed stay without it."""
    with connect() as client:
        ref = SkillRef.parse(skill)
        if ref.version is None:
            found = client.list_alerts(namespace=ref.namespace)
            raised = {str(alert.ref): alert.ref for alert in found if alert.name == ref.name}
            ref = only_one(list(raised.values()), ref, "dismiss", "under an alert")
        state = client.dismiss_alert(ref)
    if as_json:
        print_json(state)
    else:
        say(f"Dismissed the alert on {state.ref}; {now_served(state)}")


def restart(skill: Skill, as_json: Json = False) -> None:
    """Try a version afresh, by default the one served last."""
    with connect() as client:
        state = client.restart_trial(client.get_evidence(skill).ref)
    if as_json:
        print_json(state)
    else:
        say(f"A new trial of {state.ref} has begun; {now_served(state)}")


def _print_sentences(text: str) -> None:
    for sentence in re.split(r"(?<=\.) ", one_line(text)):
        say(sentence)


def _print_trial(trial: Trial) -> None:
    remarks = [trial.verdict] if trial.verdict in ("helps", "hurts") else []
    remarks.append("ended, watching for later harm" if trial.state == "watching" else trial.state)
    again = f", round {trial.round}" if trial.round > 1 else ""
    say(f"\nVersion {trial.version} against {_baseline(trial)}{again}: {one_line(remarks)}")
    _print_sentences(trial.summary)
    if not trial.shown + trial.withheld:
        return
    by_model = [(one.model or _UNNAMED, *_lift(one)) for one in trial.by_model]
    print_table(("model", *_LIFT), [("(all)", *_lift(trial)), *by_model])
    for label, arm in (("Shown", trial.arms.shown), ("Withheld", trial.arms.withheld)):
        rates = f"{_percent(arm.success_rate)} succeeded, {_percent(arm.unreported)} never reported"
        say(f"{label}: {'' if arm.success_rate is None else f'{rates}, '}{arm.open:,} still open")


def _baseline(trial: Trial) -> str:
    return "no skill" if trial.baseline is None else f"version {trial.baseline}"


def _lift(measured: Lift) -> tuple[object, ...]:
    lift = None if measured.lift is None else f"{measured.lift * 100:+.1f}"
    interval = " to ".join(f"{end * 100:+.1f}" for end in measured.interval)
    return lift, interval, measured.shown, measured.withheld


def _counts(counts: Counts) -> tuple[object, ...]:
    rate = _percent(counts.observed_success_rate)
    return counts.reports, counts.reporters, rate, counts.helped, counts.hurt, counts.unused


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
