"""Masks, figures and videos as arrays of pixels, with no window."""
