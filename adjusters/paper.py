"""The constants that Okada published. See docs/adjusters.md for the source."""

HIGH_THRESHOLD, LOW_THRESHOLD = 0.995, 0.9
SCORE_MARGIN = 3
CUT_POINTS = (0.8, 1.3)
