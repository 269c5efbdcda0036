"""Every invalid flag, path and model gets a short message, a non-zero exit and no traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from maskpong.agent.cli.app import app, run_app
from maskpong.game.paths import ROOT
from tests.helpers import create_random_model


def run_failing_command(line, monkeypatch, capsys):
    """Return the error message, without its frame and line breaks."""
    monkeypatch.setattr(sys, "argv", ["main.py", *line.split()])
    with pytest.raises(SystemExit) as exit_info:
        run_app()
    assert exit_info.value.code
    return " ".join(f"{exit_info.value.code} {capsys.readouterr().err}".replace("│", "").split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--adjust nonsense", "no adjuster called 'nonsense'"),
        ("--adjust fixed", "needs a --threshold"),
        ("--adjust value --threshold 0.9", "--threshold only works with --adjust fixed"),
        ("--adjust none --paper", "--paper only works with"),
        ("--adjust score --paper --difficulty hard", "without --paper"),
        ("--adjust missing.py:Class", "no plug-in file missing.py"),
        ("--adjust mine.py", "FILE.py:Class"),
        ("--threshold 1.5", "from 0 to 1"),
        ("--threshold nan", "Must be a number"),
        ("--points 22", "from 1 to 21"),
        ("--points 2.5", "--points: Must be an integer"),
        ("--seed 1.5", "--seed: Must be an integer"),
        ("train --out run --steps 1.5e0", "--steps: Must be an integer"),
        ("train --out run --stop-score nan", "--stop-score: Must be a number"),
        ("--player caf\udce9", "--player: Its bytes are not UTF-8"),
        ("--log-dir=", "--log-dir: The path is empty"),
        ("calibrate --model pong --out .", "it is a directory"),
        ("--seed -1", "from 0 to"),
        ("--speed 0", "from 0.25 to 2"),
        ("--difficulty brutal", "brutal"),
        ("--opponent nobody", "no opponent called 'nobody'"),
        ("--model missing.safetensors", "no model file missing.safetensors"),
        ("--model file.txt", "not a maskpong model"),
        ("--model unmasked.safetensors", "--adjust none"),
        ("--log-dir file.txt", "Cannot write to file.txt"),
        ("evaluate --matches 0", "from 1 to"),
        ("evaluate --adjust ,", "empty"),
        ("calibrate --model unmasked.safetensors", "no policy mask"),
        ("calibrate --model unmasked.safetensors --out file.txt/m", "Cannot write"),
        ("calibrate --model unmasked.safetensors --out file.txt", "Pass --force"),
        ("calibrate --model pong", "Give --out"),
        ("train --out run --game Pang", "no ALE game called 'Pang'"),
        ("train --out run --game Breakout", "--recipe quick or paper"),
        ("train --out run --recipe quick --game Combat", "cannot run Combat"),
        ("train --out run --recipe paper --epochs 2", "--epochs is only for"),
        ("train --out run --mask value", "no policy mask to teach"),
        ("train --out run --coaching 0.3", "needs --teaching 0"),
        ("train --out run --emulators 1", "--emulators is only for"),
        ("train --out run --recipe paper --smoothing 0.5", "--smoothing is only for"),
        ("--adjust fixed:treshold=0.7", "no setting called 'treshold'. Its settings: threshold"),
        ("--adjust none:gain=1", "It has none"),
        ("--adjust fixed:threshold=high", "from 0 to 1; got 'high'"),
        ("--adjust fixed:0.7", ":name=value"),
        ("--adjust balanced:difficulty=brutal", "one of easier, easy, even, hard, harder"),
        ("--adjust score:paper=true:difficulty=hard", "paper's constants"),
        ("explain --out f.png --adjust none --threshold 0.9", "--threshold only works with"),
        ("evaluate --series 0", "from 1 to"),
        ("calibrate --model pong --out m --opponent nobody", "no opponent called"),
        ("train --out run --steps 0", "from 1 to"),
        ("train --out run --recipe quick --games 1 --minibatches 2", "--games=1 is below"),
        ("train --out run --recipe quick --final-coaching 1", "needs --coaching"),
        ("train --out run --recipe quick --segments 5", "--segments=5 must divide --rollout=64"),
        ("train --out run --recipe quick --moves 4", "--moves"),
        ("train --out run --opponents nobody", "no opponent called"),
        ("train --out .", "not empty"),
        ("train --out file.txt", "Cannot write"),
        ("import missing.dat --game Breakout --out m", "no file missing.dat"),
        ("import file.txt --game Breakout --out m", "not a PyTorch file"),
        ("ablate --mask blurred", "no mask called 'blurred'"),
        ("explain --out figure.jpg", "must end in .png"),
        ("explain --out f.png --opponent nobody", "no opponent called"),
        ("report missing", "no directory missing"),
        ("report .", "no matches"),
        ("report . --out matches.csv", "must end in .html"),
        ("replay", "no replays"),
        ("replay file.txt", "not a replay"),
        ("study --participant 0 --log-dir s", "from 1 to"),
        ("study --participant 1 --log-dir s --adjust none,none", "twice"),
        ("study --participant 1 --log-dir s --questions file.txt", "not TOML"),
    ],
)
def test_an_invalid_argument_exits_with_its_cause(line, cause, monkeypatch, capsys):
    Path("file.txt").write_text("just some text")
    create_random_model(mask="none").save(Path("unmasked.safetensors"))
    assert cause in run_failing_command(line, monkeypatch, capsys)
    assert Path("file.txt").read_text() == "just some text"


@pytest.mark.skipif(os.name != "posix", reason="Windows guesses another user's home directory.")
@pytest.mark.parametrize(
    "line", ["--log-dir {}", "--model {}", "--adjust {}.py:Rule", "replay {}", "explain --out {}"]
)
def test_an_unknown_home_directory_is_named(line, monkeypatch, capsys):
    assert "home directory in ~nouser/x" in run_failing_command(
        line.format("~nouser/x"), monkeypatch, capsys
    )


def test_every_path_flag_expands_the_home_directory_and_integers_take_exponents():
    _, bound, _ = app.parse_args("import ~/a.dat --game Pong --out=~/b")
    assert list(bound.arguments.values()) == [Path.home() / "a.dat", "Pong", Path.home() / "b"]
    _, bound, _ = app.parse_args("train --out=~/run --steps 1e6 --stop-score inf --moves 5")
    flags = bound.arguments["flags"]
    assert bound.arguments["out"] == Path.home() / "run"
    assert (flags.steps, flags.stop_score, flags.moves) == (10**6, float("inf"), 5)


def test_help_loads_no_heavy_library():
    script = (
        "import maskpong.agent.cli.app, sys; "
        "print(*{'torch', 'numpy', 'pygame', 'pandas', 'gymnasium'} & set(sys.modules))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True
    )
    assert not result.stdout.strip()
