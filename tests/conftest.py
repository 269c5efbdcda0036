from contextlib import ExitStack

import pytest
import torch
from hypothesis import HealthCheck, settings

from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.emulator.console import Console
from maskpong.game.paths import DEFAULT_MODEL, SHIPPED_MODELS
from tests.desktop import desktop, launch  # noqa: F401
from tests.helpers import create_random_model, open_process

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # As the commands do; pytest-xdist uses the other cores.


def pytest_collection_modifyitems(items):
    """Start the slowest tests first, so that no worker is still running them at the end."""
    items.sort(key=lambda item: "test_the_adjusters_keep_a_novice_close" not in item.name)


@pytest.fixture(autouse=True)
def _isolate_directories(tmp_path, monkeypatch):
    """Redirect the working directory and the user's data directory to `tmp_path`."""
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start_process():
    """Yield a function that starts a command. No process outlives the test, even a failed one."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(open_process(command, **options))


@pytest.fixture(scope="session")
def default_model():
    return load_checkpoint(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def ppo_model():
    """0.3.0's default: the paper's network, with `rally` branches and no dial."""
    return load_checkpoint(SHIPPED_MODELS["pong-ppo"])


@pytest.fixture(scope="session")
def console():
    return Console()


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """An untrained Pong model that runs quickly."""
    path = tmp_path_factory.mktemp("models") / "small.safetensors"
    create_random_model().save(path)
    return path
