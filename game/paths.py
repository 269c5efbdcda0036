"""The product's version, and where its files are."""

import os
from pathlib import Path

import platformdirs

from maskpong.game.errors import UserError

VERSION = "0.4.0"
ROOT = Path(__file__).resolve().parent.parent
ASSETS = ROOT / "assets"
SHIPPED_MODELS = {
    name: ROOT / "models" / f"{name}.safetensors"
    for name in ("pong", "pong-paper", "pong-ppo", "pong-focused", "pong-coached", "pong-a3c")
}
DEFAULT_MODEL = SHIPPED_MODELS["pong"]


def expand_home(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`, which a shell leaves alone in `--out=~/x`, as cmd.exe always does."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise UserError(f"The home directory in {path} is unknown.") from None


def resolve_model_path(model: str | os.PathLike[str]) -> Path:
    """Also accept a shipped model's name, as its installed path is unknown to the user."""
    path = expand_home(model)
    return path if path.is_file() else SHIPPED_MODELS.get(str(path).lower(), path)


def resolve_log_directory(path: Path | None) -> Path:
    default = platformdirs.user_data_path("maskpong", appauthor=False) / "logs"
    return expand_home(path or default)
