"""`evaluate`, `calibrate` and plug-ins, on whole matches."""

import math
import os
import signal
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from maskpong.adjusters.condition import AdjusterSettings
from maskpong.adjusters.registry import ADJUSTERS
from maskpong.agent.evaluation.ablation import play_episodes
from maskpong.agent.evaluation.comparison import Comparison, summarise_records
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.paths import SHIPPED_MODELS
from maskpong.game.reporting.statistics import Mean, compute_t_quantile, format_proportion
from tests.helpers import (
    MAIN,
    have_processes_exited,
    read_csv_rows,
    run_command,
    wait_until,
)


def read_deterministic_columns(log_directory):
    varying_columns = ("match_id", "started")
    tables = (
        read_csv_rows(f"{log_directory}/matches.csv"),
        read_csv_rows(f"{log_directory}/points.csv"),
    )
    return [
        [{k: v for k, v in row.items() if k not in varying_columns} for row in t] for t in tables
    ]


def test_a_mask_learnt_from_reward_alone_decides_the_match():
    model = load_checkpoint(SHIPPED_MODELS["pong-paper"])
    settings = model.origin["settings"]
    assert (settings["algorithm"], settings["teaching"], settings["coaching"]) == ("a3c", 0, 0)
    comparison = Comparison.create(
        model, ["none", "inverse"], ["robot"], match_count=2, points_to_win=5
    )
    summaries = summarise_records(comparison.run(None, workers=1))
    assert summaries["none", "robot"].gap.value >= 4
    assert summaries["inverse", "robot"].gap.value <= -4


def test_the_agent_beats_the_robot_and_loses_with_its_mask_inverted(default_model):
    comparison = Comparison.create(
        default_model, ["none", "inverse"], ["robot"], match_count=2, points_to_win=7
    )
    summaries = summarise_records(comparison.run(None, workers=1))
    assert summaries["none", "robot"].gap.value >= 6
    assert summaries["inverse", "robot"].gap.value <= -6


def test_the_a3c_model_loads_by_name_beats_the_robot_and_can_be_weakened():
    options = ["--model", "pong-a3c", "--matches", 2, "--points", 7, "--workers", 1]
    run_command(
        "evaluate", *options, "--adjust", "none", "fixed", "--threshold", 0.6, "--log-dir", "logs"
    )
    won = [int(row["score_gap"]) > 0 for row in read_csv_rows("logs/matches.csv")]
    assert won == [True, True, False, False]


@pytest.mark.parametrize("model", ["pong", "pong-focused", "pong-coached"])
def test_a_trained_model_beats_a_casual_player(model):
    options = ["--adjust", "none", "--opponent", "casual", "--matches", 2, "--points", 7]
    run_command("evaluate", "--model", model, *options, "--workers", 1, "--log-dir", "logs")
    assert min(int(row["score_gap"]) for row in read_csv_rows("logs/matches.csv")) >= 4


@pytest.mark.parametrize("adjuster", ["balanced", "value"])
def test_the_adjusters_keep_a_novice_close_with_mostly_near_misses(default_model, adjuster):
    comparison = Comparison.create(
        default_model, [adjuster], ["novice"], match_count=16, points_to_win=11
    )
    (summary,) = summarise_records(comparison.run(None, workers=1)).values()
    assert summary.absolute_gap.value <= 4.5  # Unadjusted, it is about 10.
    assert summary.near_misses.value >= 0.6
    assert summary.dodges.value <= 0.15
    count_misses = summary.placement.count_misses
    assert count_misses(hardest=True) > 1.5 * count_misses(hardest=False)


@pytest.mark.parametrize("model", ["pong-ppo", "pong-focused", "uncalibrated"])
def test_every_adjuster_runs_on_old_and_uncalibrated_models(default_model, model):
    uncalibrated = replace(default_model, calibration={}, dial=None)
    checkpoint = load_checkpoint(SHIPPED_MODELS[model]) if model in SHIPPED_MODELS else uncalibrated
    thresholds = {}
    for difficulty in ("easier", "harder"):
        settings = AdjusterSettings(threshold=0.9, difficulty=difficulty)
        comparison = Comparison.create(
            checkpoint, list(ADJUSTERS), ["novice"], settings, match_count=1
        )
        results = replace(comparison, step_limit=30, keep_steps=True).run(None, workers=1)
        for name, record in zip(ADJUSTERS, results, strict=True):
            assert record.result.outcome.steps == 30
            thresholds[name, difficulty] = record.result.steps[0]["threshold"]
    assert all(thresholds[n, "easier"] > thresholds[n, "harder"] for n in ("balanced", "value"))


def test_a_series_carries_the_rating_and_the_traits_and_logs_each_seed():
    options = ["--opponent", "skilled", "--points", 1, "--matches", 3, "--seed", 5, "--workers", 1]
    run_command("evaluate", *options, "--series", 2, "--log-dir", "series")
    run_command("evaluate", *options, "--adjust", "balanced", "none", "--log-dir", "independent")
    series, independent = (
        read_deterministic_columns("series")[0],
        read_deterministic_columns("independent")[0],
    )
    assert [row["seed"] for row in series] == ["5", "6", "7"]
    assert [a == b for a, b in zip(series, independent[:3], strict=True)] == [True, False, True]
    assert [bool(row["elo_rating"]) for row in independent] == [True] * 3 + [False] * 3


def test_the_same_seed_gives_the_same_rows_and_no_duplicate_matches():
    options = ["--adjust", "score,VALUE", "--opponent", "novice", "--matches", 3, "--points", 1]
    run_command("evaluate", *options, "--log-dir", "a", "--workers", 1, "--keep-steps")
    run_command("evaluate", *options, "--log-dir", "b", "--workers", 2)
    assert read_deterministic_columns("a") == read_deterministic_columns("b")
    assert [row["adjuster"] for row in read_csv_rows("a/matches.csv")] == ["score"] * 3 + [
        "value"
    ] * 3
    assert len({path.read_text() for path in Path("a/steps").iterdir()}) == 6


def test_matches_against_the_robot_do_not_converge_to_the_same_points(default_model):
    comparison = Comparison.create(
        default_model, ["none"], ["robot"], match_count=6, points_to_win=7
    )
    records = comparison.run(None, workers=1)
    assert len({match.result.outcome.points[3:] for match in records}) == 6


def test_a_match_at_the_step_limit_is_unfinished_and_has_no_winner(default_model):
    comparison = Comparison.create(
        default_model, ["inverse"], ["robot"], match_count=1, step_limit=150
    )
    (summary,) = summarise_records(comparison.run(Path("logs"))).values()
    (match,) = read_csv_rows("logs/matches.csv")
    assert (match["finished"], match["steps"]) == ("false", "150")
    assert int(match["score_gap"]) < 0 == summary.opponent_wins
    assert summary.format_cells()["matches"] == "1 (1 unfinished)"


def test_intervals_against_precomputed_values():
    mean, rate = Mean(), Mean()
    for value in (1, 2, 6):
        mean.add(value)
    assert (mean.value, mean.margin) == pytest.approx((3, 4.302653 * math.sqrt(7 / 3)))
    for total, count in ((1, 2), (7, 8), (0, 0)):
        rate.add(total, count)
    assert (rate.value, rate.margin) == pytest.approx((0.8, 12.706205 * 0.12))
    assert [compute_t_quantile(n) for n in (5, 29)] == pytest.approx([2.5706, 2.0452], abs=1e-3)
    assert format_proportion(0, 10) == "0% (0-28)"


@pytest.mark.skipif(os.name != "posix", reason="It sends POSIX signals.")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_stopping_keeps_finished_matches_and_leaves_no_worker(
    start_process, small_model, signal_name
):
    stop_signal = getattr(signal, signal_name)
    options = ["--matches", 10**6, "--points", 1, "--workers", 2, "--log-dir", "logs"]
    process = start_process(
        *MAIN, "evaluate", "--model", small_model, *options, start_new_session=True
    )
    wait_until(lambda: read_csv_rows("logs/matches.csv"))
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop_signal == signal.SIGINT else os.kill)(process.pid, stop_signal)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert len(workers) >= 2
    assert wait_until(lambda: have_processes_exited(workers), 10)
    assert read_csv_rows("logs/matches.csv")[0]["finished"] == "true"


def test_conditions_with_their_own_settings_are_logged_and_labelled_consistently(
    small_model, capsys
):
    adjusters = [
        "fixed:threshold=0.7",
        "FIXED:Threshold=.9",
        "fixed:threshold=0.70",
        "score:paper=true",
    ]
    options = ["--model", small_model, "--matches", 1, "--points", 1, "--workers", 1]
    run_command("evaluate", "--adjust", *adjusters, *options, "--log-dir", "logs")
    evaluate_output = capsys.readouterr().out
    run_command("report", "logs")
    logged = [
        (r["adjuster"], r["threshold"], r["paper"]) for r in read_csv_rows("logs/matches.csv")
    ]
    assert logged == [("fixed", "0.7", "false"), ("fixed", "0.9", "false"), ("score", "", "true")]
    for output in (evaluate_output, capsys.readouterr().out):
        assert all(label in output for label in ("fixed 0.7", "fixed 0.9", "score (paper)"))


def test_the_default_model_loses_to_the_robot_with_a_perturbed_mask(default_model):
    kinds = ["inverse", "uniform", "shuffled"]
    inverse, uniform, shuffled = play_episodes(default_model, kinds, range(1), workers=1)
    assert inverse.score <= -18
    assert max(uniform.score, shuffled.score) < 0
