import csv
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import torch

from maskpong.adjusters.condition import AdjusterSettings
from maskpong.agent.cli.app import app
from maskpong.agent.inference.controller import InteractiveAgentController
from maskpong.agent.training.plan import create_env
from maskpong.agent.training.run import create_untrained_model
from maskpong.agent.training.settings import Settings
from maskpong.game.paths import ROOT

DATA = Path(__file__).parent / "data"
MAIN = [sys.executable, str(ROOT / "main.py")]


def run_command(*arguments):
    """Run a command in this process. A UserError propagates to the caller."""
    app([str(argument) for argument in arguments])


def run_process(*arguments, **options):
    command = [*MAIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


@contextmanager
def open_process(command, **options):
    """Kill the process on exit, and print its unread output, which pytest shows on a failure."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()
            if not process.stdout.closed:
                sys.stdout.write(process.stdout.read())


def read_csv_rows(path):
    if not Path(path).exists():
        return []
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def wait_until(condition, timeout_seconds=120):
    """The default covers several processes importing torch while other tests load every core."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition not met within {timeout_seconds} s"
        time.sleep(0.03)
    return result


def have_processes_exited(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_alive, processes))


def create_random_model(**settings):
    return create_untrained_model(Settings(**settings))


def create_default_env(settings):
    return create_env(create_untrained_model(settings), settings)


def create_authors_state(actions=4, policy_mask=True, value_mask=True):
    shapes = {
        "conv1": (32, 1, 5, 5),
        "conv2": (32, 32, 3, 3),
        "conv3": (64, 32, 3, 3),
        "convlstm1.conv": (256, 128, 3, 3),
        "a_conv": (32, 64, 1, 1),
        "c_conv": (32, 64, 1, 1),
        "actor_linear": (actions, 3200),
        "critic_linear": (1, 3200),
    }
    shapes |= {"att_conv_a1": (1, 64, 1, 1)} if policy_mask else {}
    shapes |= {"att_conv_c1": (1, 64, 1, 1)} if value_mask else {}
    torch.manual_seed(0)
    weights = {f"{name}.weight": torch.randn(shape) / 12 for name, shape in shapes.items()}
    return weights | {f"{name}.bias": torch.randn(shape[0]) / 12 for name, shape in shapes.items()}


def load_controller(checkpoint):
    controller = InteractiveAgentController(checkpoint, AdjusterSettings(), "none")
    controller.start_loading()
    return controller


def read_docs_example(class_name):
    """Return the code block in docs/plugins.md that defines `class_name`."""
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    return next(block for block in blocks if f"class {class_name}" in block)
