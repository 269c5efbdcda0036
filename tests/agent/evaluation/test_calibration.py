from dataclasses import replace
from pathlib import Path

import pytest
import torch

from maskpong.adjusters.dial import ELO_PER_LOGIT, compute_sigmoid
from maskpong.agent.evaluation import calibration
from maskpong.agent.evaluation.sweep import Counts, Trial
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.agent.model.network import MaskNetwork
from maskpong.game.errors import UserError
from maskpong.game.paths import SHIPPED_MODELS
from tests.helpers import DATA, run_command


def create_trial(threshold, elo, serves_returned=100):
    """The expected counts of 1,000 points against players rated 800 and 1,000."""
    by_opponent, returned = {}, round(10_000 * compute_sigmoid((elo - 700) / ELO_PER_LOGIT))
    for opponent, opponent_elo in {"novice": 800, "casual": 1000}.items():
        won = round(1000 * compute_sigmoid((elo - opponent_elo) / ELO_PER_LOGIT))
        by_opponent[opponent] = Counts(10_000, returned, 100, serves_returned, 1000, won, 5 * won)
    return Trial(threshold, by_opponent)


def test_the_fit_recovers_known_ratings_and_ends_the_dial_where_serves_are_missed():
    ratings = {None: 1400, 0.5: 1300, 0.6: 1000, 0.7: 1020, 0.8: 700}
    trials = [create_trial(*item) for item in ratings.items()]
    trials += [create_trial(0.9, 500, serves_returned=30), create_trial(1.0, 400, 0)]
    assert calibration.fit_ratings(trials)[0][:5] == pytest.approx(list(ratings.values()), abs=5)
    dial = calibration.fit_dial(trials)
    # 65% of serves are returned half of the way from threshold 0.8 to 0.9.
    assert dial.ratings == pytest.approx((600, 700, 1010, 1300), abs=5)
    assert dial.thresholds == pytest.approx((0.857, 0.8, 0.65, 0.5), abs=0.005)
    assert calibration.has_threshold_effect(trials)


def test_the_strength_curve_leaves_out_low_thresholds_that_weaken_the_agent():
    ratings = {None: 1400, 0.01: 400, 0.5: 1400, 0.8: 700, 1.0: 100}
    curve = calibration.create_curve([create_trial(*item) for item in ratings.items()])
    assert 0.5 < curve.compute_threshold(0.95) < 0.6


def test_calibration_finds_falling_strength_and_keeps_the_checksum(default_model, capsys):
    replace(default_model, calibration={}, dial=None).save(Path("plain.safetensors"))
    options = ["--opponent", "casual", "--steps", 500, "--workers", 1]
    run_command("calibrate", "--model", "plain.safetensors", "--out", "out.safetensors", *options)
    calibrated = load_checkpoint(Path("out.safetensors"))
    assert calibrated.checksum == default_model.checksum
    assert not load_checkpoint(Path("plain.safetensors")).calibration
    curve = calibrated.calibration["win"]
    assert curve.untouched_return_rate > 0.6 > curve.return_rates[-1]
    assert curve.compute_threshold(0.9) < curve.compute_threshold(0.1)
    assert calibrated.dial.ratings[-1] > calibrated.dial.ratings[0] + 200
    assert "against casual" in capsys.readouterr().out
    assert Path("out-calibration.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_with_no_threshold_effect_raises_an_error_and_stores_nothing(small_model):
    options = ["--opponent", "novice", "--steps", 300, "--workers", 1]
    with pytest.raises(UserError, match="does not depend on the threshold"):
        run_command("calibrate", "--model", small_model, "--out", "out.safetensors", *options)
    assert not list(Path().iterdir())


def test_a_released_model_keeps_the_calibration_id_that_studies_stored(ppo_model):
    design = DATA / "format-1" / "study" / "study.json"
    assert f"{ppo_model.checksum} {ppo_model.calibration_id} " in design.read_text()
    assert load_checkpoint(SHIPPED_MODELS["pong"]).checksum != ppo_model.checksum


def test_rescaling_maps_the_policy_masks_logits_and_makes_another_model(default_model):
    rescaled = default_model.rescale_policy_mask(0.5, -2)
    cells = torch.rand(3, 10, 10, default_model.architecture.width)
    original_logits, logits = (
        MaskNetwork.from_checkpoint(model).get_policy_branch("win").compute_mask_logits(cells)
        for model in (default_model, rescaled)
    )
    torch.testing.assert_close(logits, 0.5 * original_logits - 2)
    assert rescaled.checksum != default_model.checksum
    assert (rescaled.calibration, rescaled.dial) == ({}, None)
    assert rescaled.origin["mask_rescalings"] == [{"scale": 0.5, "shift": -2}]


def test_rescaling_is_refused_in_place(small_model):
    with pytest.raises(UserError, match="need --out"):
        run_command("calibrate", "--model", small_model, "--mask-shift", -1, "--force")
