"""The Mask A3C network and everything that runs it."""
