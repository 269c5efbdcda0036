"""Recording the cartridge's sound for each kind of event."""

from typing import get_args

from maskpong.game.emulator import court
from maskpong.game.emulator.cartridge import NOOP
from maskpong.game.emulator.console import Console, Event

SAMPLES_PER_SECOND = 30_720
SILENCE = 128


def record_tones() -> dict[Event, bytes]:
    """Return unsigned 8-bit mono samples, from the first point of a temporary game."""
    console = Console(sound=True)
    tones: dict[Event, bytes] = {}
    active_event: Event | None = None
    while active_event or len(tones) < len(get_args(Event)):
        row = court.clamp_paddle(console.ball[1] if console.ball else court.MIDDLE)
        if event := console.run_frame(NOOP, round(row)):
            active_event, tones[event] = event, b""
        samples = console.ale.getAudio()
        if (samples == SILENCE).all():
            active_event = None
        elif active_event:
            tones[active_event] += samples.tobytes()
    return tones
