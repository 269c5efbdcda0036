"""A match advanced frame by frame for display: live, or from a replay."""
