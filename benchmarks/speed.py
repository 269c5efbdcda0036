"""Times the commands that users call, each beside a plain baseline where there is one.

python -m benchmarks.speed            all parts
python -m benchmarks.speed decision   only the named parts
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import torch
from Xlib import X
from Xlib.display import Display

from benchmarks import baselines
from maskpong.adjusters.none import Unadjusted
from maskpong.agent.inference.agent import Agent
from maskpong.agent.inference.context import MatchContext
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.emulator.console import Console
from maskpong.game.interactive.controller import MatchConfig
from maskpong.game.interactive.live import LiveMatch
from maskpong.game.match.loop import Match
from maskpong.game.paths import DEFAULT_MODEL, ROOT, SHIPPED_MODELS
from maskpong.game.players.registry import make_opponent
from maskpong.game.rendering import palette
from maskpong.game.storage.log import LogDirectory, MatchLog
from maskpong.game.storage.replay import find_replay
from tests.desktop import start_desktop
from tests.helpers import (
    MAIN,
    create_authors_state,
    load_controller,
    open_process,
    read_csv_rows,
    wait_until,
)

PAPER_NETWORK = SHIPPED_MODELS["pong-ppo"]  # The network that the baselines run.
MODELS = (DEFAULT_MODEL, PAPER_NETWORK)


class ResourceUsage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak, over the command and its workers."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def measure_command(*arguments: object) -> ResourceUsage:
    start_time, peak_bytes = time.perf_counter(), 0
    command_arguments = [sys.executable, ROOT / "main.py", *map(str, arguments)]
    child = subprocess.Popen(command_arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    parent = psutil.Process(child.pid)
    while True:
        try:
            processes = [parent, *parent.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in processes))
            code = child.wait(0.2)
        except subprocess.TimeoutExpired, psutil.NoSuchProcess:
            continue
        assert code == 0, child.stderr.read().decode()
        return ResourceUsage(time.perf_counter() - start_time, peak_bytes / 2**20)


def benchmark_help(directory: Path) -> Iterator[str]:
    def measure_median_seconds(*command_arguments: object) -> float:
        times = []
        for _ in range(5):
            start_time = time.perf_counter()
            subprocess.run([sys.executable, *command_arguments], capture_output=True, check=True)
            times.append(time.perf_counter() - start_time)
        return float(np.median(times))

    help_seconds = measure_median_seconds(ROOT / "main.py", "--help")
    yield f"{help_seconds:.2f} s; an empty script: {measure_median_seconds('-c', ''):.2f} s"


def benchmark_first_screen(directory: Path) -> Iterator[str]:
    _record_match(directory, MatchConfig("value", 4, opponent="novice", points_to_win=1))
    with start_desktop("1440x900") as desktop:
        root = Display(desktop.display).screen().root

        def is_drawn() -> bool:
            column = root.get_image(400, 0, 1, 900, X.ZPixmap, 0xFFFFFF).data
            return bytes(palette.BACKGROUND[::-1]) in column

        for command_arguments in (["--adjust", "value"], ["study", "--participant", 1], ["replay"]):
            start_time = time.perf_counter()
            with open_process([*MAIN, *command_arguments, "--log-dir", directory], env=desktop.env):
                wait_until(is_drawn)
                yield f"{command_arguments[0]}: {time.perf_counter() - start_time:.2f} s"
            wait_until(lambda: not is_drawn())


def _time_decisions(model: Path) -> tuple[list[float], list[tuple]]:
    """Return each decision's duration in seconds, and its observation, LSTM state and action."""
    checkpoint = load_checkpoint(model)
    agent, match = Agent(checkpoint), Match(Console(), make_opponent("casual", 77), 77)
    context = MatchContext(match, Unadjusted(), checkpoint.preprocessing)
    seconds, steps = [], []
    while not match.finished and match.steps < 3000:
        observation = torch.from_numpy(context.observe())[None, None]
        # The ConvLSTM amplifies rounding differences, so the baseline starts from this state.
        lstm_state = tuple(part.contiguous() for part in agent.engine.state)
        start_time = time.perf_counter()
        (decision,) = agent.decide([context])
        seconds.append(time.perf_counter() - start_time)
        steps.append((observation, lstm_state, decision.action))
        match.step(decision.move)
    return seconds, steps


@torch.no_grad()
def benchmark_decision(directory: Path) -> Iterator[str]:
    timings = {model: _time_decisions(model) for model in MODELS}
    reference = baselines.BaselineNetwork.from_checkpoint(load_checkpoint(PAPER_NETWORK))
    baseline_seconds, same_action_count = [], 0
    for observation, lstm_state, action in timings[PAPER_NETWORK][1]:
        start_time = time.perf_counter()
        logits = reference(observation, lstm_state)[0]
        baseline_seconds.append(time.perf_counter() - start_time)
        same_action_count += int(action == logits.argmax())
    baseline = np.median(baseline_seconds) * 1e3
    agreement = f"{same_action_count} of {len(baseline_seconds)} steps"
    yield f"an eager pass: {baseline:.2f} ms; the same action on {agreement}"
    for model, (seconds, _) in timings.items():
        median, p99 = np.percentile(seconds, [50, 99]) * 1e3
        yield f"{model.stem}: {median:.2f} ms, {baseline / median:.1f}x; 99% under {p99:.2f}"


def _compare_with_baseline(log: Path, usage: ResourceUsage) -> str:
    rate = sum(int(row["steps"]) for row in read_csv_rows(log)) / usage.seconds
    reference = baselines.measure_inference_rates(load_checkpoint(PAPER_NETWORK), 800)
    comparison = [
        f"{speed:.0f} on {n} thread(s), {rate / speed:.1f}x" for n, speed in reference.items()
    ]
    return f"{usage}, {rate:.0f} steps/s; a plain loop: {'; '.join(comparison)}"


def benchmark_evaluate(directory: Path) -> Iterator[str]:
    jobs = [(DEFAULT_MODEL, 2, 1), (DEFAULT_MODEL, 1500, 1), *((m, 16, 21) for m in MODELS)]
    for number, (model, matches, points) in enumerate(jobs):
        logs, adjuster = directory / str(number), "inverse" if points == 1 else "score"
        options = ["--model", model, "--matches", matches, "--points", points, "--log-dir", logs]
        usage = measure_command("evaluate", "--adjust", adjuster, "--opponent", "tiring", *options)
        comparison = _compare_with_baseline(logs / "matches.csv", usage)
        yield f"{model.stem}, {matches} to {points}: {comparison}"


def benchmark_ablate(directory: Path) -> Iterator[str]:
    options = ["--model", PAPER_NETWORK, "--episodes", 8, "--seed", 900, "--log-dir", directory]
    comparison = _compare_with_baseline(
        directory / "episodes.csv", measure_command("ablate", *options)
    )
    yield f"{PAPER_NETWORK.stem}, 8 episodes of 4 masks: {comparison}"


def benchmark_calibrate(directory: Path) -> Iterator[str]:
    usage = measure_command(
        "calibrate", "--model", DEFAULT_MODEL, "--out", directory / "m", "--steps", 1000
    )
    yield f"1,000 steps a threshold: {usage}"


def benchmark_explain(directory: Path) -> Iterator[str]:
    yield f"a strip: {measure_command('explain', '--out', directory / 'strip.png')}"
    for steps in (300, 10_000):
        options = ["--adjust", "balanced", "--opponent", "expert", "--steps", steps]
        usage = measure_command("explain", *options, "--out", directory / "v.mp4")
        yield f"an MP4 of {steps:,} steps: {usage}"


def _record_match(directory: Path, config: MatchConfig) -> LiveMatch:
    controller = load_controller(load_checkpoint(DEFAULT_MODEL))
    with (
        LogDirectory(directory) as logs,
        LiveMatch(config, controller, Console(), None, MatchLog(logs)) as live,
    ):
        while not live.is_finished:
            live.play_step()
    return live


def benchmark_replay(directory: Path) -> Iterator[str]:
    live = _record_match(directory, MatchConfig("value", 4, opponent="expert"))
    size = find_replay(None, directory).stat().st_size / 1000
    yield f"a match of {live.match.frames / 3600:.0f} minutes is stored in {size:.0f} kB"
    options = ["--log-dir", directory, "--point", 1, "--out", directory / "r.mp4"]
    usage = measure_command("replay", *options)
    yield f"an MP4 of a {live.match.points[0].steps / 15:.0f} s rally: {usage}"


def benchmark_a3c(directory: Path) -> Iterator[str]:
    """The baseline runs before and after each of ours, as a shared machine's speed drifts."""
    measure_baseline = partial(baselines.measure_a3c_rate, 15, os.process_cpu_count() or 1)
    baseline_rates = [measure_baseline()]
    for games, steps in ((8, 20_000), (1, 8_000)):
        run, options = directory / f"run{games}", ["--recipe", "paper", "--games", games]
        usage = measure_command("train", *options, "--steps", steps, "--out", run)
        # The first line includes the start-up.
        first, *_, last = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        rate = (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])
        before, after = baseline_rates = [baseline_rates[-1], measure_baseline()]
        yield (
            f"{games} game(s) a worker: {rate:.0f} steps/s, {usage.megabytes:.0f} MB; plain A3C: "
            f"{before:.0f} and {after:.0f}; {2 * rate / (before + after):.1f}x"
        )


def benchmark_ppo(directory: Path) -> Iterator[str]:
    for steps in (2_000, 40_000):
        options = ["--recipe", "quick", "--game", "Seaquest", "--out", directory / str(steps)]
        yield f"{steps:,} steps of Seaquest: {measure_command('train', *options, '--steps', steps)}"


def benchmark_import(directory: Path) -> Iterator[str]:
    torch.save(create_authors_state(4), file := directory / "authors.dat")
    yield str(measure_command("import", file, "--game", "Breakout", "--out", directory / "model"))


PARTS = {
    "help_text": benchmark_help,
    "first_screen": benchmark_first_screen,
    "decision": benchmark_decision,
    "evaluate": benchmark_evaluate,
    "ablate": benchmark_ablate,
    "calibrate": benchmark_calibrate,
    "explain": benchmark_explain,
    "replay": benchmark_replay,
    "a3c": benchmark_a3c,
    "ppo": benchmark_ppo,
    "importing": benchmark_import,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary_directory:
            for line in PARTS[name](Path(temporary_directory)):
                print(f"{name:12} {line}", flush=True)
