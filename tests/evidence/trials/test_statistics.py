"""Seeded simulations of the pure functions."""

from dataclasses import replace

import numpy as np
import pytest

from app.evidence.trials.cost import costs_of, estimate_cost
from app.evidence.trials.interval import contrast_weights, episodes_needed, lower_bounds
from app.evidence.trials.policy import (
    MAX_REPORT_BOOST,
    Rules,
    arm_chances,
    judge,
    report_boost,
    verdict_of,
)
from app.evidence.trials.prediction import Episodes, fingerprint, is_like_any, predict_outcomes
from app.evidence.trials.statistics import (
    Draws,
    Estimate,
    estimate,
    estimate_pooled,
    is_corroborated,
    reports_unevenly,
)
from app.evidence.trials.views import lift_fields

AGAINST_NOTHING = Rules(against_version=False, min_principals=3, max_episodes=2000)


def simulate(seed, count, base=0.55, lift=0.0, withhold=0.5, principals=5):
    random = np.random.default_rng(seed)
    withhold = np.broadcast_to(withhold, count).astype(float)
    shown = random.random(count) >= withhold
    success = (random.random(count) < base + lift * shown).astype(float)
    principal, expected = np.arange(count) % principals, np.full(count, 0.5)
    reported = np.ones(count, bool)
    return Draws(shown, withhold, success, reported, principal, expected, ~reported)


@pytest.mark.parametrize("lift", [0.0, -0.2, 0.15])
def test_the_interval_holds_however_often_it_is_read(lift):
    estimates = [estimate(simulate(seed, 2000, lift=lift)) for seed in range(200)]
    assert np.mean([low <= lift <= high for _, low, high in estimates]) >= 0.94
    assert np.mean([measured.lift for measured in estimates]) == pytest.approx(lift, abs=0.01)


def test_a_change_in_the_share_withheld_is_not_an_effect():
    # Tasks get much easier just as less is withheld, so the shown arm's raw rate is higher.
    late = np.arange(4000) >= 2000
    draws = simulate(1, 4000, base=np.where(late, 0.9, 0.2), withhold=np.where(late, 0.1, 0.5))
    assert draws.success[draws.shown].mean() - draws.success[~draws.shown].mean() > 0.25
    assert abs(estimate(draws).lift) < 0.05


def test_outcomes_that_are_still_to_come_decide_nothing():
    draws = simulate(2, 1000)
    # With the skill, failures are slow to report. Those that are in make it look wonderful.
    draws.success[draws.shown & (draws.success == 0)] = np.nan
    assert verdict_of(estimate(draws)) == "unknown"


def test_a_few_open_episodes_do_not_hold_up_a_verdict():
    draws = simulate(3, 600, lift=-0.3)
    draws.success[:5] = np.nan
    assert verdict_of(estimate(draws)) == "hurts"


def test_nothing_is_claimed_from_one_arm():
    assert estimate(simulate(4, 0)) == (None, -1, 1)
    assert estimate(simulate(4, 50, withhold=1e-9)) == (None, -1, 1)


def test_a_verdict_that_rests_on_one_principal_is_an_alert():
    draws = simulate(5, 400)
    loud = np.arange(400) >= 40
    draws.principal[loud] = 9
    draws.success[loud] = ~draws.shown[loud]
    judgement = judge(draws, replace(AGAINST_NOTHING, out_of_time=True), 0.5)
    assert (judgement.verdict, judgement.action, judgement.harmed) == ("hurts", "continue", {9})
    assert is_corroborated(draws, -1, min_principals=1)
    assert judge(simulate(5, 600, lift=-0.3), AGAINST_NOTHING, 0.5).action == "withdraw"


def test_less_is_withheld_once_a_skill_is_proven():
    judgement = judge(simulate(6, 600, lift=0.3), AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action, judgement.withhold) == ("helps", "continue", 0.1)


def test_a_full_trial_draws_no_more_and_ends_when_all_have_reported():
    draws = simulate(7, 2000)
    judgement = judge(draws, AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action, judgement.withhold) == ("no_effect", "end", 0.1)
    draws.success[-1] = np.nan
    judgement = judge(draws, AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action, judgement.withhold) == ("unknown", "continue", 0)


def test_a_raised_budget_is_drawn_on():
    assert judge(simulate(7, 1000), AGAINST_NOTHING, 0.0).withhold == 0.5


def test_silence_in_both_arms_is_not_called_no_effect():
    draws = simulate(7, 2000, base=0)
    draws.reported[:] = False
    judgement = judge(draws, AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action) == ("unknown", "end")


def test_its_author_alone_cannot_cut_a_candidates_trial_short():
    draws = simulate(8, 600, lift=0.3, principals=1)
    rules = Rules(against_version=True, min_principals=3, max_episodes=2000, author=0)
    judgement = judge(draws, rules, 0.5)
    assert (judgement.action, judgement.withhold) == ("continue", 0.5)
    for other in (replace(rules, author=1), replace(rules, min_principals=1)):
        assert judge(draws, other, 0.5).action == "promote"


def test_reports_count_by_principal_and_within_bounds():
    assert report_boost([(1000, 0)]) == report_boost([(0, 1000)]) == 0
    assert report_boost([(1, 0)] * 3 + [(0, 1000)]) == report_boost([(1, 0)] * 3 + [(0, 1)]) > 0
    assert -MAX_REPORT_BOOST < report_boost([(0, 1)] * 1000) < report_boost([(0, 1)] * 3) < 0


@pytest.mark.parametrize("withhold", [0.5, 0.1])
def test_a_bad_prediction_and_an_uneven_share_leave_the_interval_valid(withhold):
    def is_wrong(seed):
        draws = simulate(seed, 500, base=0.9, lift=-0.1, withhold=withhold)
        contrasts = contrast_weights(draws.shown, draws.withhold) * draws.success
        return lower_bounds(contrasts, draws.withhold).max() > -0.1

    assert np.mean([is_wrong(seed) for seed in range(400)]) <= 0.025


def test_a_good_prediction_narrows_the_interval():
    base = np.tile([0.05, 0.95], 500)
    draws = simulate(9, 1000, base=base)
    blind, informed = estimate(draws), estimate(replace(draws, expected=base))
    assert informed.high - informed.low < 0.6 * (blind.high - blind.low)


@pytest.mark.parametrize("withhold", [0.5, 0.2])
def test_the_episodes_needed_give_about_that_interval(withhold):
    count = episodes_needed(0.05, 0.25, withhold)
    _, low, high = estimate(simulate(10, count, withhold=withhold), since=count)
    assert (high - low) / 2 == pytest.approx(0.05, rel=0.15)


def test_a_prediction_reads_no_outcome_that_came_after_its_draw():
    random = np.random.default_rng(11)
    keys, began = random.integers(3, size=(3, 200)), np.arange(200.0)
    episodes = Episodes(*keys, began, began + random.integers(-2, 30, 200), random.random(200))
    is_later = np.maximum(episodes.ended, began) >= 100
    changed = replace(episodes, value=np.where(is_later, 1 - episodes.value, episodes.value))
    before, after = predict_outcomes(episodes), predict_outcomes(changed)
    assert before[:101] == pytest.approx(after[:101])
    assert before[101:] != pytest.approx(after[101:])


def test_tasks_of_one_template_mostly_count_as_alike():
    def kinds(template):
        return np.array([fingerprint(template.format(n)) for n in range(40)])

    refunds = kinds("Refund the whole of order {} to the card that the customer paid with")
    assert is_like_any(refunds[20:], refunds[:20]).mean() > 0.6
    assert not is_like_any(kinds("Book a flight for {} people"), refunds).any()
    assert fingerprint(" Deploy  it! ") == fingerprint("deploy it")


@pytest.mark.parametrize("lift", [-0.15, 0.0, 0.3])
def test_an_arm_that_reports_more_is_never_said_to_help(lift):
    for seed in range(20):
        draws = simulate(seed, 1000, lift=lift)
        chance = np.random.default_rng([1, seed]).random(1000)
        reported = chance < np.where(draws.shown, 0.95, 0.5)
        draws = replace(draws, reported=reported, success=draws.success * reported)
        assert verdict_of(estimate(draws)) != "helps"
        assert reports_unevenly(draws)


def test_outcomes_that_are_optional_cannot_be_picked_to_give_a_gain():
    draws = simulate(12, 1000)
    picked = draws.where(~draws.shown | (draws.success == 1))
    assert (verdict_of(estimate(picked)), reports_unevenly(picked)) == ("unknown", True)


def with_optional_outcomes(seed, lift=0.0, failures_with_skill=0.2):
    """A fifth of the episodes give an outcome, except among the failures with the skill."""
    draws = simulate(seed, 5000, lift=lift)
    share = np.where(draws.shown & (draws.success == 0), failures_with_skill, 0.2)
    reported = np.random.default_rng([2, seed]).random(5000) < share
    success = np.where(reported, draws.success, np.nan)
    return replace(draws, success=success, reported=reported, omitted=~reported)


@pytest.mark.parametrize(("share", "mirage"), [(0.1, "helps"), (0.35, "hurts"), (0.6, "hurts")])
def test_failures_that_one_arm_reports_more_often_seldom_give_a_verdict(share, mirage):
    def looks(draws):
        return {verdict_of(estimate(draws.where(slice(n)))) for n in range(250, 5001, 250)}

    trials = [with_optional_outcomes(seed, failures_with_skill=share) for seed in range(40)]
    assert sum(mirage in looks(draws.counted) for draws in trials) > 20
    assert sum(mirage in looks(draws) for draws in trials) <= 4
    assert sum(bool(judge(draws, AGAINST_NOTHING, 0.5).harmed) for draws in trials) <= 4


@pytest.mark.parametrize(("lift", "verdict"), [(0.2, "helps"), (-0.2, "hurts")])
def test_a_real_effect_shows_in_optional_outcomes(lift, verdict):
    verdicts = [verdict_of(estimate(with_optional_outcomes(seed, lift))) for seed in range(20)]
    assert verdicts.count(verdict) >= 18
    assert judge(with_optional_outcomes(0, lift), AGAINST_NOTHING, 0.5).corroborated


def test_harm_to_one_principal_shows_in_optional_outcomes():
    draws = with_optional_outcomes(14)
    draws.success[draws.reported & draws.shown & (draws.principal == 2)] = 0
    assert judge(draws, AGAINST_NOTHING, 0.5).harmed == {2}


def test_failures_that_others_report_more_often_do_not_confirm_one_principals_harm():
    draws = with_optional_outcomes(17, failures_with_skill=0.4)
    harmed = draws.principal == 2
    draws.success[harmed] = ~draws.shown[harmed]
    draws = replace(draws, reported=draws.reported | harmed, omitted=draws.omitted & ~harmed)
    judged = judge(draws, AGAINST_NOTHING, 0.5)
    assert (judged.verdict, judged.corroborated, judged.harmed) == ("hurts", False, {2})


def test_rounding_does_not_make_an_interval_look_held_back():
    interval = lift_fields(Estimate(0.02, -0.00003, 0.04), 900, 900)["interval"]
    assert not Estimate(0.02, *interval).is_held_back


def test_a_principal_that_never_gives_outcomes_holds_no_verdict_back():
    draws = simulate(15, 5000, lift=-0.3)
    omitted = np.arange(5000) % 16 > 0
    draws.principal[omitted], draws.success[omitted] = 9, np.nan
    draws = replace(draws, reported=~omitted, omitted=omitted)
    assert estimate(draws) == estimate(draws.counted)
    assert verdict_of(estimate(draws)) == "hurts"


@pytest.mark.parametrize(("lift", "share", "verdict"), [(0.2, 0.2, "helps"), (0, 0.05, "unknown")])
def test_pooled_draws_give_the_same_in_any_order(lift, share, verdict):
    draws = with_optional_outcomes(16, lift, share)
    for last in (draws.shown, ~draws.shown):
        ordered = draws.where(np.argsort(draws.omitted & last, kind="stable"))
        assert verdict_of(estimate_pooled(ordered, np.ones(5000))) == verdict


def test_a_candidate_that_costs_20_points_seldom_takes_over_in_thin_traffic():
    rules = replace(AGAINST_NOTHING, against_version=True, out_of_time=True)
    actions = [judge(simulate(seed, 100, lift=-0.2), rules, 0.5).action for seed in range(100)]
    assert actions.count("promote") <= 6


def test_three_arms_keep_each_trials_own_share():
    nothing, served, candidate = arm_chances(0.1, 0.5)
    assert (nothing / (nothing + served), served / (served + candidate)) == pytest.approx(
        (0.1, 0.5)
    )
    assert arm_chances(0.5, 0) == (0.5, 0.5, 0)


def test_pooling_equal_draws_changes_nothing():
    draws = simulate(13, 300, lift=0.2)
    twice = Draws(*(np.tile(column, 2) for column in vars(draws).values()))
    assert estimate_pooled(draws, np.full(300, 2)) == pytest.approx(estimate(twice, since=600))


def simulate_costs(seed, count, factor, hides_long=False):
    random = np.random.default_rng(seed)
    shown, unknown = random.random(count) < 0.5, np.full(count, -1)
    totals = random.lognormal(14, 1, count) * np.where(shown, factor, 1)
    if hides_long:
        totals[shown & (totals > np.exp(14))] = np.nan
    return estimate_cost(costs_of("tokens", totals, shown, np.full(count, 0.5), (unknown,) * 3))


def test_the_interval_on_cost_holds_and_finds_a_large_change():
    estimates = [simulate_costs(seed, 400, 2) for seed in range(40)]
    assert np.mean([low <= 1 <= high for _, low, high in estimates]) >= 0.95
    assert all(low > 0 for _, low, _ in estimates)


def test_long_episodes_that_still_run_do_not_look_like_a_saving():
    measured = simulate_costs(14, 400, 1, hides_long=True)
    assert measured is None or measured.high > 0
