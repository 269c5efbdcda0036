"""Users' adjusters and players: loading them, and attributing their failures."""
