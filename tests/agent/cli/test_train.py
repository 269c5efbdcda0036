"""The `train` command as a process: repeats, kills, resumes and failures."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import psutil
import pytest

from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.agent.training.plan import create_settings
from maskpong.agent.training.recipes import Hardware
from maskpong.agent.training.run import create_untrained_model
from maskpong.agent.training.settings import Settings
from maskpong.game.errors import UserError
from maskpong.game.paths import ROOT
from tests.helpers import DATA, MAIN, have_processes_exited, run_command, wait_until

SMALL_RUN_OPTIONS = ["--games", 4, "--rollout", 8, "--width", 4, "--branch-width", 4]
BREAKOUT_OPTIONS = ["--recipe", "quick", "--game", "Breakout", *SMALL_RUN_OPTIONS]


def load_latest_checkpoint(run_directory):
    return load_checkpoint(Path(run_directory) / "latest.safetensors")


def read_metrics(run_directory):
    path = Path(run_directory) / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_ppo_repeats_exactly_from_a_seed():
    for run_directory, seed in (("a", 1), ("b", 1), ("c", 2)):
        run_command(
            "train",
            *BREAKOUT_OPTIONS,
            "--workers",
            1,
            "--steps",
            320,
            "--seed",
            seed,
            "--out",
            run_directory,
        )
    assert (
        load_latest_checkpoint("a").checksum
        == load_latest_checkpoint("b").checksum
        != load_latest_checkpoint("c").checksum
    )


def test_a_short_play_recipe_run_trains_by_a3c_and_stores_no_calibration(capsys, short_matches):
    run_command("train", *SMALL_RUN_OPTIONS, "--workers", 1, "--steps", 256, "--out", "run")
    output, model = capsys.readouterr().out, load_checkpoint(Path("run/model.safetensors"))
    assert "does not depend on the threshold" in output
    assert "Mean score gap against casual" in output
    assert "--model run/model.safetensors" in output.splitlines()[-1]
    assert (model.origin["trainer"], model.architecture.branches) == ("A3C", ("win",))
    assert (model.calibration, model.dial) == ({}, None)
    assert Path("run/curve.png").exists()
    run_command("evaluate", "--model", "run/model.safetensors", "--matches", 1, "--points", 1)


@pytest.mark.parametrize(
    ("hardware", "algorithm"),
    [
        (Hardware(2, gpu=False, bf16=False), "a3c"),
        (Hardware(16, gpu=True, bf16=True), "a2c"),
        (Hardware(1, gpu=False, bf16=False, rank_count=2), "a2c"),
    ],
)
def test_the_default_algorithm_is_synchronous_only_on_a_gpu_and_under_torchrun(hardware, algorithm):
    assert create_settings({}, hardware).algorithm == algorithm


@pytest.mark.parametrize(("cores", "rank_count"), [(1, 0), (2, 0), (16, 0), (1, 2), (8, 2)])
def test_the_batch_on_a_cpu_is_the_same_for_any_number_of_cores_or_ranks(cores, rank_count):
    settings = create_settings({"recipe": "quick"}, Hardware(cores, False, False, rank_count))
    assert settings.games * settings.workers * max(rank_count, 1) == 32


@pytest.mark.skipif(os.name != "posix", reason="It sends POSIX signals.")
@pytest.mark.parametrize(
    ("recipe", "signal_name"),
    [("quick", "SIGKILL"), ("paper", "SIGINT")],
    ids=["PPO", "A3C"],
)
def test_a_stopped_run_leaves_no_worker_and_resumes_from_its_checkpoint(
    start_process, recipe, signal_name
):
    stop_signal = getattr(signal, signal_name)
    options = ["--recipe", recipe, "--game", "Breakout", "--network", "small", *SMALL_RUN_OPTIONS]
    script = (
        "import maskpong.agent.training.run as run, main; run.SAVE_INTERVAL_SECONDS = 1; "
        "main.run_app()"
    )
    process = start_process(
        *(sys.executable, "-c", script, "train", *options, "--workers=2", "--out=run"),
        env=os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"},
        start_new_session=True,
    )
    wait_until(lambda: read_metrics("run"))
    with pytest.raises(UserError, match="right now"):
        run_command("train", "--out", "run", "--resume")
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop_signal == signal.SIGINT else os.kill)(process.pid, stop_signal)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert wait_until(lambda: have_processes_exited(workers), 10)

    before = load_latest_checkpoint("run")
    steps = before.origin["progress"]["steps"]
    with pytest.raises(UserError, match="not empty"):
        run_command("train", *options, "--out", "run")
    with pytest.raises(UserError, match="cannot change"):
        run_command("train", "--out", "run", "--resume", "--seed", 9)
    run_command("train", "--out", "run", "--resume", "--steps", steps + 64)
    after, (*_, last_line) = load_latest_checkpoint("run"), read_metrics("run")
    assert 0 < after.trainer_state["step"] - before.trainer_state["step"] < 12
    assert steps + 64 <= last_line["steps"] < steps + 200
    assert after.origin["progress"]["seconds"] > before.origin["progress"]["seconds"]
    assert last_line["seconds"] == round(after.origin["progress"]["seconds"], 1)
    assert after.origin["progress"]["episodes"] >= before.origin["progress"]["episodes"]


def store_run(settings, model, progress):
    Path("run").mkdir()
    origin = {"settings": asdict(settings), "progress": progress}
    replace(model, origin=origin).save(Path("run/latest.safetensors"))


@pytest.fixture
def short_matches(monkeypatch):
    monkeypatch.setattr("maskpong.agent.cli.training_run._EVALUATION_MATCH_COUNT", 1)
    monkeypatch.setattr("maskpong.agent.cli.training_run._EVALUATION_STEP_LIMIT", 10)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)  # Each worker would import torch.
    monkeypatch.setattr("maskpong.agent.training.confirmation.MATCH_COUNT", 2)
    monkeypatch.setattr("maskpong.agent.training.confirmation.STEP_LIMIT", 100)


def test_training_continues_if_fresh_matches_do_not_confirm_the_stop_score(capsys, short_matches):
    settings = Settings(games=4, rollout=8, width=4, branch_width=4, steps=64, stop_score=18)
    store_run(settings, create_untrained_model(settings), {"recent_scores": [21] * 20})
    run_command("train", "--out", "run", "--resume")
    assert "confirms" not in capsys.readouterr().out
    assert load_latest_checkpoint("run").origin["progress"]["steps"] == 64


@pytest.mark.parametrize("algorithm", ["ppo", "a3c"])
def test_a_run_stops_when_fresh_matches_confirm_the_stop_score(algorithm, capsys, short_matches):
    settings = Settings(
        algorithm=algorithm, games=4, rollout=8, width=4, branch_width=4, steps=640, stop_score=-15
    )
    store_run(settings, create_untrained_model(settings), {"recent_scores": [-21] * 20})
    run_command("train", "--out", "run", "--resume")
    assert "which confirms -15" in capsys.readouterr().out
    assert load_latest_checkpoint("run").origin["progress"]["steps"] == 32
    run_command("train", "--out", "run", "--resume")
    assert "already finished" in capsys.readouterr().out


def test_a_run_of_format_1_that_reached_its_stop_score_stays_finished(capsys):
    settings = Settings(width=4, branch_width=4, stop_score=18)
    store_run(settings, create_untrained_model(settings), {"recent_scores": [19] * 20})
    shutil.copy("run/latest.safetensors", "run/model.safetensors")
    run_command("train", "--out", "run", "--resume")
    assert "already finished" in capsys.readouterr().out


def test_a_play_run_of_format_1_resumes_by_ppo_and_keeps_its_rally_weights(monkeypatch):
    monkeypatch.setattr("maskpong.agent.cli.training_run._finish_run", lambda run, model: None)
    shutil.copytree(DATA / "format-1" / "run", "run")
    before = load_latest_checkpoint("run")
    run_command("train", "--out", "run", "--resume", "--steps", 384, "--precision", "fp32")
    after = load_latest_checkpoint("run")
    assert (after.origin["trainer"], after.origin["settings"]["coaching"]) == ("PPO", 0.3)
    assert after.trainer_state.keys() == before.trainer_state.keys()
    assert after.trainer_state["step"] == before.trainer_state["step"] + 4
    unchanged = {name for name, w in before.weights.items() if (w == after.weights[name]).all()}
    assert unchanged == {name for name in before.weights if ".rally." in name} != set()


@pytest.mark.parametrize(
    ("options", "startup_seconds"),
    [(["--workers", 2], 3), (["--workers", 1, "--emulators", 1], 1.5)],
    ids=["a learner", "an emulator"],
)
def test_a_dead_worker_stops_the_run_with_its_last_checkpoint(
    start_process, options, startup_seconds
):
    process = start_process(*MAIN, "train", *BREAKOUT_OPTIONS, *options, "--out", "run")

    def find_busy_workers():
        children = psutil.Process(process.pid).children()
        return [child for child in children if child.cpu_times().user > startup_seconds]

    wait_until(find_busy_workers)[0].kill()
    output = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert "worker process died" in output
    assert "Traceback" not in output
    assert load_latest_checkpoint("run").game == "Breakout"


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_nan_stops_the_run_and_never_reaches_a_checkpoint(optimizer):
    options = ["--optimizer", optimizer, "--learning-rate", 1e12, "--steps", 3000]
    with pytest.raises(UserError, match=r"NaN(.|\n)*latest\.safetensors"):
        run_command("train", *BREAKOUT_OPTIONS, "--workers", 1, *options, "--out", "run")
    assert all(
        abs(weights).max() < 10 for weights in load_latest_checkpoint("run").weights.values()
    )


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun is supported on Linux.")
@pytest.mark.parametrize(
    ("options", "updates_per_rollout"),
    [(BREAKOUT_OPTIONS, 4), (SMALL_RUN_OPTIONS, 1)],
    ids=["PPO", "A2C"],
)
def test_under_torchrun_both_ranks_play_and_one_saves(options, updates_per_rollout):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launcher += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    # The test of a short `play` run covers the final calibration and matches, which are slow.
    Path("script.py").write_text(
        "import maskpong.agent.cli.training_run as run, main\n"
        "run.run_calibration, run.summarise_records = lambda *_, force: None, lambda _: {}\n"
        "main.run_app()"
    )
    arguments = ["script.py", "train", *map(str, options), "--steps", "640", "--out", "run"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [*launcher, *arguments], env=environment, capture_output=True, text=True, timeout=200
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Trained for 640 steps") == 1
    assert (
        load_latest_checkpoint("run").trainer_state["step"]
        == 640 / (2 * 4 * 8) * updates_per_rollout
    )
