import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskpong.adjusters import Adjustment, Situation
from maskpong.adjusters.balanced import Balanced
from maskpong.adjusters.condition import DIFFICULTY_OFFSETS, AdjusterSettings
from maskpong.adjusters.dial import Dial
from maskpong.adjusters.protocol import Shot, convert_to_adjustment
from maskpong.adjusters.rating import STRANGER, PlayerRating, RatingFilter
from maskpong.adjusters.registry import ADJUSTERS
from maskpong.adjusters.score import PaperScore, Score
from maskpong.adjusters.value import PaperValue, Value
from maskpong.agent.model.strength import Curve, compute_threshold


@st.composite
def generate_situations(draw):
    """Draw the situations of one match, in a valid order."""
    rng, length = random.Random(draw(st.integers(0, 10**6))), draw(st.integers(1, 21))
    agent_win_probability, scale = draw(st.floats(0, 1)), draw(st.sampled_from([0, 0.1, 1, 1e6]))
    situations, scores, shots = [], [0, 0], ()
    while max(scores) < length:
        for hits in range(rng.choice([1, 2, 5, 40])):
            ball = rng.choice([(None, None), (rng.uniform(0, 30), rng.uniform(0, 30))])
            shots += (create_shot(rng.uniform(0, 30)),) * (hits % 2)
            fields = rng.gauss(0, scale), hits, *scores, length, *ball, shots
            situations.append(Situation(*fields, point_step_count=30 * hits))
        # V holds the outcome until the next serve.
        situations += [replace(situations[-1], value=rng.choice([-1, 1]))] * 10
        scores[rng.random() > agent_win_probability] += 1
    return situations


@pytest.mark.parametrize("name", ADJUSTERS)
@pytest.mark.parametrize("dial", [Dial(), Dial((500.0, 900.0), (0.99, 0.5))])
@settings(max_examples=20)
@given(
    situations=generate_situations(),
    paper=st.booleans(),
    difficulty=st.sampled_from(list(DIFFICULTY_OFFSETS)),
)
def test_every_adjuster_meets_the_protocol(name, dial, situations, paper, difficulty):
    """Adjustments are valid, deterministic and have a reason; the input is not mutated."""

    def compute_adjustments():
        adjuster = ADJUSTERS[name].create(AdjusterSettings(paper, 0.9, difficulty), dial, STRANGER)
        return [convert_to_adjustment(adjuster.adjust(situation)) for situation in situations]

    originals, first = [replace(situation) for situation in situations], compute_adjustments()
    assert first == compute_adjustments()
    assert situations == originals
    assert all(adjustment.reason and adjustment.branches == "win" for adjustment in first)


@pytest.mark.parametrize(
    ("gap", "threshold"), [(3, 0.995), (9, 0.995), (2, 0.9), (-2, 0.9), (-3, None)]
)
def test_the_papers_score_rule(gap, threshold):
    situation = Situation(agent_score=10 + gap, opponent_score=10)
    adjustment, calibrated = PaperScore().adjust(situation), Score().adjust(situation)
    assert (adjustment.threshold, adjustment.strength, adjustment.branches) == (
        threshold,
        None,
        "win",
    )
    assert (calibrated.strength is None, calibrated.branches) == (threshold is None, "win")


@pytest.mark.parametrize(
    ("value", "threshold"), [(1.3, 0.995), (1.29, 0.9), (0.81, 0.9), (0.8, None)]
)
def test_the_papers_value_rule(value, threshold):
    adjustment = PaperValue().adjust(Situation(value))
    assert (adjustment.threshold, adjustment.branches) == (threshold, "win")


DIAL = Dial((400.0, 1000.0, 1600.0), (0.999, 0.99, 0.9))


def create_shot(offset_px):
    return Shot(False, 2, 1, 30, offset_px, missed=offset_px > 9, dodged=False)


def test_the_dial_interpolates_in_logits_and_clamps_to_its_range():
    def get_threshold(elo):
        return DIAL.create_adjustment(elo, "").threshold

    assert [get_threshold(elo) for elo in (0, 400, 1000, 1600, 1601)] == [
        0.999,
        0.999,
        0.99,
        0.9,
        None,
    ]
    assert get_threshold(1300) == pytest.approx(1 - 1 / (1 + (99 * 9) ** 0.5), abs=1e-6)
    strengths = [Dial().create_adjustment(elo, "").strength for elo in (0, 700, 1400)]
    assert 0 < strengths[0] < strengths[1] < strengths[2] < 1


def test_a_player_who_wins_ten_points_to_one_is_rated_400_higher():
    rating, estimates = RatingFilter(STRANGER), []
    for point in range(1100):
        rating.add_point(1000, player_won=point % 11 > 0)
        estimates.append(rating.elo)
    assert np.mean(estimates[550:]) == pytest.approx(1400, abs=10)


def test_shots_alone_move_a_new_players_rating_but_points_outweigh_a_misleading_style():
    def estimate_rating(offset_px, point_count):
        rating = RatingFilter(STRANGER)
        for point in range(max(point_count, 5)):
            for _ in range(3):
                rating.add_shot(create_shot(offset_px))
            if point_count:
                rating.add_point(1000, player_won=point % 2 == 0)
        return rating.elo

    assert estimate_rating(1, 0) > estimate_rating(7, 0) + 100 > estimate_rating(20, 0) + 200
    assert estimate_rating(7, 200) == pytest.approx(1000, abs=30)


def test_a_returning_players_rating_moves_less_than_a_new_players():
    changes = []
    for point_count in (0, 120):
        adjuster = Balanced(DIAL, PlayerRating(1000, point_count))
        changes.append(adjuster.update_rating(Situation(opponent_score=3)).elo - 1000)
    assert changes[0] > 4 * changes[1] > 0


def test_balanced_weakens_with_its_lead_the_rally_and_an_easier_setting():
    def get_threshold(difficulty_offset=0, hits=6, **scores):
        adjuster = Balanced(DIAL, PlayerRating(1000, 100), difficulty_offset)
        return adjuster.adjust(Situation(hits=hits, **scores)).threshold

    assert get_threshold(agent_score=3) > get_threshold() > get_threshold(opponent_score=3)
    assert (
        get_threshold(difficulty_offset=-1) > get_threshold() > get_threshold(difficulty_offset=1)
    )
    assert get_threshold(hits=20) > get_threshold() > get_threshold(hits=0)


def test_a_long_rally_weakens_the_agent_unless_it_trails_by_two():
    def get_threshold(point_step_count, opponent_score):
        situation = Situation(
            hits=20, opponent_score=opponent_score, point_step_count=point_step_count
        )
        return Balanced(DIAL, PlayerRating(1000, 100)).adjust(situation).threshold

    assert get_threshold(600, 1) > get_threshold(450, 1) == get_threshold(300, 1)
    assert get_threshold(450, 2) is not None
    assert get_threshold(451, 2) is None
    assert get_threshold(1400, 1) is None
    assert get_threshold(1400, 2) is not None


def test_a_point_lost_to_an_attack_lowers_the_rating_less():
    def get_rating(point_step_count):
        adjuster = Balanced(DIAL, PlayerRating(800, 0))
        adjuster.adjust(Situation(opponent_score=2, point_step_count=point_step_count))
        return adjuster.update_rating(Situation(agent_score=1, opponent_score=2)).elo

    assert get_rating(451) > get_rating(450)


def test_value_weakens_after_a_lasting_peak_of_v_and_ignores_a_brief_one():
    def get_threshold(value, step_count):
        adjuster = Value(DIAL)
        for step_value in [value] * step_count + [0.0] * 400:
            adjustment = adjuster.adjust(Situation(step_value))
        return adjustment.threshold

    assert get_threshold(0.9, 16) > get_threshold(0, 16) > get_threshold(-0.9, 16)
    assert get_threshold(0.9, 2) == get_threshold(0, 2)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("value", {"value"}),
        ("score", {"agent_score", "opponent_score"}),
        (
            "balanced",
            {"agent_score", "opponent_score", "hits", "opponent_shots", "point_step_count"},
        ),
    ],
)
@settings(max_examples=20)
@given(situations=generate_situations())
def test_an_adjuster_reads_only_its_own_inputs(name, fields, situations):
    full_input, reduced_input = (
        ADJUSTERS[name].create(AdjusterSettings(), DIAL, STRANGER) for _ in range(2)
    )
    for situation in situations:
        reduced = Situation(**{field: getattr(situation, field) for field in fields})
        assert full_input.adjust(situation) == reduced_input.adjust(reduced)


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"threshold": 1.5},
        {"threshold": float("nan")},
        {"threshold": True},
        {"threshold": "0.9"},
        {"strength": -0.1},
        {"threshold": 0.5, "strength": 0.5},
        {"cut_points": (1,)},
    ],
)
def test_an_invalid_adjustment_is_rejected(invalid_fields):
    with pytest.raises(ValueError, match=next(iter(invalid_fields))):
        Adjustment(**invalid_fields)


def test_less_strength_never_means_a_lower_threshold_even_on_a_noisy_curve():
    curve = Curve([0.5, 0.9, 0.95, 0.99, 1.0], [0.98, 0.6, 0.7, 0.3, 0.1], [0] * 5, 0.95, 0.9)
    mask = np.linspace(0.2, 0.99, 100, dtype=np.float32)
    for calibration in (curve, None):
        thresholds = [compute_threshold(s, calibration, mask) for s in np.linspace(0.99, 0, 30)]
        assert thresholds == sorted(thresholds)
        assert thresholds[0] < 0.8 < thresholds[-1] == 1
        assert compute_threshold(1, calibration, mask) is None
    assert curve.compute_threshold((0.3 - 0.1) / 0.85) == pytest.approx(0.99)
