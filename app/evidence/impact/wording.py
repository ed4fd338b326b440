"""A namespace's impact, in plain words."""

from app.evidence.impact.views import Impact
from app.evidence.trials.wording import describe_costs, describe_success
from app.text import counted

# Impact is measured on at most this many of the latest episodes.
MOST_EPISODES = 20_000
# How narrow an interval must be to count as an answer although it includes zero.
SUCCESS_RADIUS = 0.05
TOKENS_RADIUS = 0.1


def summarise_impact(impact: Impact) -> str:
    if not impact.shown + impact.withheld:
        return _nothing_measured(impact)
    shown = counted(impact.shown, "episode")
    sentences = [
        f"Compared: {shown} with skills and {impact.withheld:,} without.",
        describe_success(impact.success),
        *(describe_costs(impact.cost) or ["No episode sent its tokens or time."]),
        _what_it_takes(impact),
        "" if impact.holdout else "The hold-out is off now, so these figures no longer grow.",
    ]
    if impact.with_installed:
        sentences.append(
            "Installed skills cannot be held out, so this is what the other skills add: "
            f"{counted(impact.with_installed, 'episode')} had some."
        )
    return " ".join(filter(None, sentences))


def _nothing_measured(impact: Impact) -> str:
    if impact.holdout:
        return (
            f"No episode has been compared yet. From now on {impact.holdout * 100:g}% of those "
            "that find a skill go without. Installed skills cannot be held out, and do not count."
        )
    return (
        "Not measured: no episodes are held out of skills, so there is nothing to compare with. An "
        f"admin can start with `skillyard namespace update {impact.namespace} --holdout 0.2`."
    )


def _what_it_takes(impact: Impact) -> str:
    needed = impact.episodes_needed
    goals = [
        (needed.success, f"success to within ±{SUCCESS_RADIUS * 100:g} points"),
        (needed.tokens, f"tokens to within ±{TOKENS_RADIUS:.0%}"),
    ]
    parts = [f"about {count:,} more episodes to know {goal}" for count, goal in goals if count]
    if not parts:
        return ""
    most = max(count or 0 for count, _ in goals) + impact.shown + impact.withheld
    if most > MOST_EPISODES:
        advice = f"Only the latest {MOST_EPISODES:,} count, so that needs a larger hold-out."
    else:
        advice = "A larger effect shows sooner."
    return f"It takes {', and '.join(parts)}. {advice}"
