"""How much of a Pong model's masks falls on the ball and paddles, as a multiple of chance."""

import sys
from pathlib import Path

from maskpong.agent.cli.terminal import print_table
from maskpong.agent.evaluation.focus import measure_focus
from maskpong.agent.model.checkpoint import load_checkpoint
from maskpong.game.paths import DEFAULT_MODEL

if __name__ == "__main__":
    checkpoint = load_checkpoint(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_MODEL)
    results = measure_focus(checkpoint, "casual", matches=10, steps=1000)
    print_table(
        [
            {"mask": mask, "on": sprite}
            | {
                "weight": focus.weight.format_text(2),
                "five highest cells": focus.top_cells.format_text(),
            }
            for (mask, sprite), focus in results.items()
        ]
    )
