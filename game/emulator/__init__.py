"""The ALE cartridge, two-player Pong on it, and the court's geometry."""
