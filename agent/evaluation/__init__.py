"""Headless matches and episodes: comparisons, calibration, ablation and figures."""
