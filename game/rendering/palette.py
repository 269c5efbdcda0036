"""The product's colours and fonts."""

from maskpong.game.paths import ASSETS

type Colour = tuple[int, int, int]

BACKGROUND: Colour = (14, 17, 26)
PANEL: Colour = (27, 32, 47)
LINE: Colour = (58, 66, 90)
TEXT: Colour = (240, 242, 248)
MUTED: Colour = (165, 173, 194)
ACCENT: Colour = (253, 216, 74)
WARNING: Colour = (255, 138, 128)
# The cartridge's own.
COURT: Colour = (144, 72, 17)
PLAYER: Colour = (213, 130, 74)
AGENT: Colour = (92, 186, 92)

FONT, BOLD_FONT = ASSETS / "Inter-Medium.otf", ASSETS / "Inter-Bold.otf"
