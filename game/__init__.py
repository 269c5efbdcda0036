"""Pong without torch: the console, the match loop, players, records and windows."""
