"""Seeded simulations of the pure functions."""

from dataclasses import replace

import numpy as np
import pytest

from app.evidence.trials.policy import MAX_REPORT_BOOST, Rules, judge, report_boost, verdict_of
from app.evidence.trials.statistics import Draws, estimate, is_corroborated

AGAINST_NOTHING = Rules(against_version=False, min_principals=3, max_episodes=2000)


def simulate(seed, count, base=0.55, lift=0.0, withhold=0.5, principals=5):
    random = np.random.default_rng(seed)
    withhold = np.broadcast_to(withhold, count).astype(float)
    shown = random.random(count) >= withhold
    success = (random.random(count) < base + lift * shown).astype(float)
    return Draws(shown, withhold, success, np.ones(count, bool), np.arange(count) % principals)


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
    assert (judge(draws, AGAINST_NOTHING, 0.5).action) == "alert"
    assert is_corroborated(draws, -1, min_principals=1)
    assert judge(simulate(5, 600, lift=-0.3), AGAINST_NOTHING, 0.5).action == "withdraw"


def test_less_is_withheld_once_a_skill_is_proven():
    judgement = judge(simulate(6, 600, lift=0.3), AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action, judgement.withhold) == ("helps", "continue", 0.1)


def test_a_full_trial_draws_no_more_and_ends_when_all_have_reported():
    draws = simulate(7, 2000)
    judgement = judge(draws, AGAINST_NOTHING, 0.5)
    assert (judgement.verdict, judgement.action, judgement.withhold) == ("no_effect", "end", 0)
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
