"""`import`, `ablate` and `explain`."""

from pathlib import Path

import av
import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

from maskpong.agent.evaluation.ablation import perturb_mask
from maskpong.agent.evaluation.focus import measure_focus
from maskpong.agent.inference.engine import InferenceEngine
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.agent.model.preprocessing import Preprocessing, Preprocessor
from maskpong.game.emulator.cartridge import Move
from maskpong.game.errors import UserError
from maskpong.game.rendering.gamepad import describe_move
from maskpong.game.rendering.masks import MaskOverlay, MaskScale, get_legend
from maskpong.game.rendering.video import write_video
from tests.helpers import create_authors_state, create_random_model, read_csv_rows, run_command


def compute_reference_logits(state, observation):
    """Return the first step's logits, computed layer by layer in the authors' layout."""

    def apply_conv(name, x):
        return functional.conv2d(x, state[f"{name}.weight"], state[f"{name}.bias"], padding="same")

    x = torch.from_numpy(observation)[None, None]
    for name in ("conv1", "conv2", "conv3"):
        x = functional.max_pool2d(apply_conv(name, x), 2).relu()
    i, _, o, g = apply_conv("convlstm1.conv", torch.cat([x, torch.zeros_like(x)], 1)).chunk(4, 1)
    hidden = o.sigmoid() * (i.sigmoid() * g.tanh()).tanh()
    mask = apply_conv("att_conv_a1", hidden).sigmoid() if "att_conv_a1.bias" in state else 1
    features = (apply_conv("a_conv", hidden).relu() * mask).flatten(1)
    return functional.linear(features, state["actor_linear.weight"], state["actor_linear.bias"])


@pytest.mark.parametrize("masks", ["none", "policy", "value", "both"])
def test_import_detects_the_variant_and_keeps_the_outputs(masks):
    state = create_authors_state(4, masks in ("policy", "both"), masks in ("value", "both"))
    torch.save(state, "authors.dat")
    run_command("import", "authors.dat", "--game", "breakout", "--out", "imported.safetensors")
    model = load_checkpoint(Path("imported.safetensors"))
    assert (model.game, model.architecture.masks) == ("Breakout", masks)
    assert model.preprocessing.kind == "authors"
    observation = np.random.default_rng(0).normal(size=(80, 80)).astype(np.float32)
    engine = InferenceEngine(model)
    engine.step([observation])
    expected = compute_reference_logits(state, observation).numpy()
    assert engine.compute_logits(engine.compute_policy_masks()) == pytest.approx(expected, abs=1e-4)


class FileCreator:
    def __reduce__(self):
        return Path("ran").touch, ()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (create_authors_state(actions=6), "6 actions, but Breakout has 4"),
        ({"fc.weight": torch.zeros(2)}, "tensor called 'fc.weight'"),
        (create_authors_state() | {"conv1.weight": torch.zeros(8, 1, 5, 5)}, "size mismatch"),
        ([1, 2], "not a state dict"),
        ({"conv1.weight": FileCreator()}, "not a PyTorch file of plain weights"),
    ],
)
def test_import_refuses_with_the_cause_and_runs_no_code(content, cause):
    torch.save(content, "authors.dat")
    with pytest.raises(UserError, match=cause):
        run_command("import", "authors.dat", "--game", "Breakout", "--out", "imported.safetensors")
    assert [path.name for path in Path().iterdir()] == ["authors.dat"]


@pytest.mark.parametrize(
    ("game", "crop_rows", "intermediate_height"),
    [("Breakout", slice(34, 194), 80), ("SpaceInvaders", slice(8, 196), 94)],
)
def test_the_authors_preprocessing_against_torchs_resize(game, crop_rows, intermediate_height):
    preprocessor = Preprocessor(Preprocessing.create_authors(game))
    mean = deviation = 0
    for step in (1, 2, 3):
        screens = np.random.default_rng(step).integers(0, 80 * step, (2, 210, 160, 3), np.uint8)
        frame = torch.from_numpy(screens.max(0)[crop_rows].mean(2) / 255)[None, None]
        for size in ((intermediate_height, 80), (80, 80)):
            frame = functional.interpolate(frame, size, mode="bilinear")
        frame = frame[0, 0].numpy()
        mean = 0.9999 * mean + 0.0001 * frame.mean()
        deviation = 0.9999 * deviation + 0.0001 * frame.std()
        bias = 1 - 0.9999**step
        expected = (frame - mean / bias) / (deviation / bias)
        assert preprocessor.observe(screens) == pytest.approx(expected, abs=1e-3)


def test_the_controls_keep_the_masks_mean_but_not_its_cell_positions():
    mask, rng = np.linspace(0, 0.5, 100, dtype=np.float32).reshape(10, 10), np.random.default_rng(0)
    assert np.array_equal(perturb_mask(mask, "inverse", rng), 1 - mask)
    assert perturb_mask(mask, "uniform", rng) == pytest.approx(np.full((10, 10), 0.25))
    shuffled = perturb_mask(mask, "shuffled", rng)
    assert np.array_equal(np.sort(shuffled, axis=None), mask.ravel())
    assert not np.array_equal(shuffled, mask)


def test_ablate_shows_that_the_score_depends_on_the_mask_and_compares_models(capsys):
    create_random_model(mask="none").save(Path("plain.safetensors"))
    models = ["--model", "pong", "plain.safetensors", "--workers", 1]
    run_command("ablate", *models, "--episodes", 1, "--mask", "normal,inverse", "--log-dir", "logs")
    normal, inverse, unmasked = read_csv_rows("logs/episodes.csv")
    assert (normal["game"], inverse["mask"], unmasked["model_masks"]) == ("Pong", "inverse", "none")
    assert int(normal["score"]) >= 19
    assert int(inverse["score"]) <= -19
    assert "plain.safetensors" in capsys.readouterr().out


def test_ablate_repeats_from_its_seed_on_a_game_with_lives():
    create_random_model(game="MsPacman").save(Path("m.safetensors"))
    options = ["--model", "m.safetensors", "--episodes", 1, "--mask", "shuffled", "--workers", 1]
    for log_directory in "ab":
        run_command("ablate", *options, "--log-dir", log_directory)
    assert read_csv_rows("a/episodes.csv") == read_csv_rows("b/episodes.csv")
    assert [row["finished"] for row in read_csv_rows("a/episodes.csv")] == ["true"]


@pytest.mark.parametrize("game", ["Pong", "MsPacman", "SpaceInvaders"])
def test_a_mask_cell_covers_the_pixels_that_the_network_sees_there(game):
    preprocessing = Preprocessing.create_authors(game)
    mask, blank = np.zeros((10, 10), np.float32), np.zeros((210, 160, 3), np.uint8)
    mask[8, 2] = 1
    lit = (
        MaskOverlay(blank, (preprocessing.top, preprocessing.bottom)).render(mask, MaskScale())
        == get_legend()[0, -1]
    ).all(axis=2)
    blank[lit] = 255
    observation = Preprocessor(preprocessing).observe(np.stack([blank, blank]))
    indices = np.argwhere(observation > observation.max() / 2)
    assert (*indices.min(axis=0), *indices.max(axis=0)) == (64, 16, 71, 23)


def test_the_colour_scale_follows_the_calibrated_range_and_dark_cells_dim_their_sprites():
    scale = MaskScale((0.3, 0.4))
    low, intermediate_height, high = scale.compute_position([0.3, 0.35, 0.4])
    assert 0.2 < low < intermediate_height < high < 1
    assert scale.compute_position([0.001, 0.1, 1.0]).tolist() == [0, 0, 1]
    screen, mask = np.zeros((210, 160, 3), np.uint8), np.full((10, 10), 0.001, np.float32)
    screen[40, 8] = screen[40, 24] = 255
    mask[0, 1] = 1
    image = MaskOverlay(screen, (34, 194)).render(mask, scale)
    assert image[40, 8].max() < 64 < image[40, 24].min()


def test_explain_writes_a_strip_a_gif_and_an_mp4():
    create_random_model(game="Seaquest").save(Path("m.safetensors"))
    run_command("explain", "--model", "m.safetensors", "--out", "plain.png")
    run_command("explain", "--out", "adjusted.PNG", "--threshold", 0.95)
    with Image.open("plain.png") as plain, Image.open("adjusted.PNG") as adjusted:
        assert adjusted.height > plain.height + 200  # A row for the mask after binarization.
    for out in ("a.gif", "a.mp4"):
        run_command("explain", "--out", out, "--adjust", "value", "--start", 20, "--steps", 15)
    with av.open("a.mp4") as video, Image.open("a.gif") as gif:
        assert sum(1 for _ in video.decode(video=0)) == gif.n_frames == 15


def test_a_gif_round_trips_its_frames():
    frames = [np.full((20, 30, 3), 40, np.uint8) for _ in range(4)]
    frames[1][5:9, 5:9] = frames[3][10:, 20:] = (250, 10, 120)
    write_video(Path("a.gif"), iter(frames), 15)
    with Image.open("a.gif") as gif:
        for index, frame in enumerate(frames):
            gif.seek(index)
            assert np.array_equal(gif.convert("RGB"), frame)


def test_actions_are_named_by_screen_direction():
    assert describe_move(Move("RIGHT", 0.25), "Pong") == "up, gently"
    assert describe_move(Move("UPLEFTFIRE"), "Seaquest") == "up + left + fire"


def test_the_default_models_mask_is_concentrated_on_the_ball(default_model):
    focus = measure_focus(default_model, "casual", matches=1, steps=300)["policy", "ball"]
    assert focus.top_cells.value > 2
