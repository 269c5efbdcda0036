"""The flags that commands share: their types, limits and help."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import Field, fields, make_dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token, convert

from maskpong.adjusters.condition import Difficulty
from maskpong.agent.training.settings import Settings
from maskpong.game.errors import UserError
from maskpong.game.paths import DEFAULT_MODEL, SHIPPED_MODELS, expand_home, resolve_model_path


def convert_flag(kind: Any, tokens: Sequence[Token]) -> Any:
    """Every flag's default converter: cyclopts' own, with stricter checks and `~` expanded."""
    text = tokens[0].value if tokens else ""
    if kind is Path:
        if not text:
            raise ValueError("The path is empty.")
        return _convert_path(expand_home, text)
    if any(re.search(r"[\ud800-\udfff]", token.value) for token in tokens):
        raise ValueError("Its bytes are not UTF-8. Check the terminal's encoding.")
    value = convert(kind, tokens)
    if kind is int and re.fullmatch(r"[\d._eE+-]+", text.strip()) and Decimal(text) != value:
        raise ValueError("Must be an integer.")  # cyclopts rounds it.
    if kind is float and not value > -math.inf:
        raise ValueError("Must be a number.")
    return value


def _convert_path(resolve: Callable[[str], Path], text: str) -> Path:
    try:
        return resolve(text)
    except UserError as error:
        raise ValueError(str(error)) from None  # cyclopts adds the flag's name.


def limit_range(low: float, high: float) -> Parameter:
    def validate_range(_: object, number: float | None) -> None:
        if number is not None and not low <= number <= high:  # Unlike cyclopts', rejects NaN.
            raise ValueError(f"Must be from {low:,} to {high:,}.")

    return Parameter(validator=validate_range)


def _convert_model_paths(_: object, tokens: Sequence[Token]) -> list[Path]:
    return [_convert_path(resolve_model_path, token.value) for token in tokens]


def _define_model_flag(default: str) -> Parameter:
    return Parameter(
        help=f"{_MODEL_HELP} {default}",
        show_default=False,
        converter=lambda kind, tokens: _convert_model_paths(kind, tokens)[0],
    )


_MODEL_HELP = f"A checkpoint, or a shipped model: {', '.join(SHIPPED_MODELS)}."
_MODEL_DEFAULT = f"[default: {DEFAULT_MODEL.stem}]"
Model = Annotated[Path, _define_model_flag(_MODEL_DEFAULT)]
RequiredModel = Annotated[Path, _define_model_flag("")]
StoredModel = Annotated[
    Path | None, _define_model_flag("[default: the shipped one that it began with]")
]
Models = Annotated[
    list[Path] | None,
    Parameter(
        help=f"{_MODEL_HELP} Give several to compare them. {_MODEL_DEFAULT}",
        consume_multiple=True,
        converter=_convert_model_paths,
    ),
]
LogDir = Annotated[
    Path | None, Parameter(help="The log directory. [default: in your data directory]")
]
Seed = Annotated[int, limit_range(0, 2**31), Parameter(help="The same seed gives the same run.")]
Count = Annotated[int, limit_range(1, 10**9)]
Points = Annotated[int, limit_range(1, 21), Parameter(help="Points that win a match, up to 21.")]
Speed = Annotated[float, limit_range(0.25, 2), Parameter(help="Game speed; 0.75 suits a beginner.")]
Workers = Annotated[
    int | None, limit_range(1, 512), Parameter(help="Processes. [default: one a core]")
]
Force = Annotated[bool, Parameter(help="Replace an existing file that this command didn't write.")]
Paper = Annotated[bool, Parameter(help="Give score and value the published constants.")]
Threshold = Annotated[float | None, limit_range(0, 1), Parameter(help="For --adjust fixed.")]
Level = Annotated[Difficulty, Parameter(help="Who tends to win; the match stays close.")]
Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]


def _define_training_flag(setting: Field[Any]) -> tuple[str, object, object]:
    """Define a setting's flag. It defaults to None, so that the recipe supplies the value."""
    low, high = setting.metadata["range"]
    annotations = [
        Parameter(help=setting.metadata["help"], consume_multiple=setting.name == "opponents")
    ]
    annotations += [Parameter(converter=convert_flag)]  # Fields don't inherit the app's default.
    annotations += [Parameter(negative_bool="no-", negative=None)] if setting.type is bool else []
    annotations += [] if low is None else [limit_range(low, high)]
    return setting.name, Annotated[(setting.type | None, *annotations)], None  # type: ignore[operator]


TrainFlags = make_dataclass("TrainFlags", map(_define_training_flag, fields(Settings)))
TrainFlags.__module__ = __name__  # Otherwise cyclopts treats it as a standard-library type.


def split_names(tokens: list[str]) -> list[str]:
    """Accept both `a b` and `a,b`."""
    names = [name.strip() for token in tokens for name in token.split(",") if name.strip()]
    if not names:
        raise UserError("A list of names is empty.")
    return names
