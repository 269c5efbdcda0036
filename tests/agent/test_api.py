import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

import maskpong
from maskpong.agent.model.preprocessing import Preprocessing, Preprocessor
from maskpong.game.paths import ROOT
from tests.helpers import run_command

ENV_IDS = ["maskpong/Pong-v0", "maskpong/Versus-v0"]


def run_script(source):
    """Run `source` from a directory that has modules named like our subpackages."""
    for name in ("agent", "game"):
        Path(f"{name}.py").write_text("OWNER = 'user'")
    prefix = f"import sys; sys.path.append({str(ROOT)!r})\n"
    Path("script.py").write_text(prefix + source)
    result = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_examples_in_the_docs_run_as_one_script_with_no_main_guard():
    page = (ROOT / "docs" / "library.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    check = "import agent, game; print(agent.OWNER, game.OWNER, len(matches), len(logs.matches))"
    assert run_script("\n".join([*examples, check])).splitlines()[-1] == "user user 6 6"


def test_importing_loads_no_heavy_library_and_registers_with_a_later_gymnasium():
    source = (
        "import maskpong; print({'torch', 'pygame', 'numpy'} & set(sys.modules))\n"
        "import gymnasium; gymnasium.make('maskpong/Pong-v0').reset()\n"
        "print({'torch', 'pygame'} & set(sys.modules))"
    )
    assert run_script(source).split() == ["set()", "set()"]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_an_environment_meets_the_contract_and_repeats_in_a_vector(env_id):
    check_env(gymnasium.make(env_id, render_mode="rgb_array").unwrapped)
    envs = gymnasium.make_vec(env_id, 3, "sync", points=1)
    envs.reset(seed=[4, 4, 5])
    steps = [envs.step(np.full(3, 1 + 2 * (index % 3))) for index in range(120)]
    assert all(np.array_equal(step[0][0], step[0][1]) for step in steps)
    assert any(step[2][0] and abs(step[1][0]) == 1 for step in steps)


def test_a_stationary_paddle_loses_on_either_side():
    for env_id, options in zip(ENV_IDS, [{"opponent": "expert"}, {"adjust": "none"}], strict=True):
        env, total, terminated = gymnasium.make(env_id, points=3, **options), 0, False
        env.reset(seed=0)
        while not terminated:
            _, reward, terminated, _, _ = env.step(0)
            total += reward
        assert total <= -2


def test_an_agent_on_the_environment_plays_the_match_that_evaluate_does():
    agent = maskpong.load_agent()
    env = gymnasium.make("maskpong/Pong-v0", opponent="novice", points=2)
    (frame, _), step_count, terminated = env.reset(seed=3), 0, False
    while not terminated:
        decision = agent.select_action(frame, threshold=0.99)
        frame, _, terminated, _, info = env.step(decision.action)
        step_count += 1
    assert decision.adjusted_mask.shape == decision.value_mask.shape == (10, 10)
    row = maskpong.evaluate_adjusters("fixed:threshold=0.99", "novice", 1, points=2, seed=3).iloc[0]
    assert (step_count, info["agent_score"]) == (row.steps, row.agent_score)


def test_rgb_screens_give_the_observation_of_the_emulators_grey_ones(console):
    for _ in range(100):
        console.ale.act(0)
    preprocessor = Preprocessor(Preprocessing.create_blocks("Pong"))
    grey, rgb = console.ale.getScreenGrayscale(), console.ale.getScreenRGB()
    assert np.array_equal(preprocessor.observe(rgb[None]), preprocessor.observe(grey[None]))


def test_the_api_gives_the_commands_rows_with_workers_off_the_main_thread(small_model):
    run_command(
        "evaluate",
        "--model",
        small_model,
        "--matches",
        2,
        "--points",
        1,
        "--workers",
        1,
        "--log-dir",
        "logs",
    )
    options = {"model": small_model, "matches": 2, "points": 1, "workers": 2}
    matches = ThreadPoolExecutor().submit(maskpong.evaluate_adjusters, **options).result()
    columns = ["adjuster", "seed", "score_gap", "steps", "longest_rally", "elo_rating"]
    logged = maskpong.read_logs("logs").matches.reset_index(drop=True)
    pd.testing.assert_frame_equal(matches[columns], logged[columns])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: maskpong.evaluate_adjusters(matches=2.5), "matches must be an integer"),
        (lambda: maskpong.evaluate_adjusters(points=22), "from 1 to 21"),
        (lambda: maskpong.evaluate_adjusters([object()]), "not an instance"),
        (lambda: maskpong.evaluate_adjusters(keep_steps=True), "need a log_dir"),
        (lambda: maskpong.load_agent("missing"), "no model file"),
        (lambda: maskpong.load_agent().select_action(np.zeros((84, 84))), "210, 160, 3"),
        (lambda: gymnasium.make("maskpong/Pong-v0", opponent="nobody"), "no opponent called"),
    ],
)
def test_an_invalid_argument_raises_an_error_with_its_cause(call, cause):
    with pytest.raises(maskpong.UserError, match=cause):
        call()
