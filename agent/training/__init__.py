"""Offline training: A3C and recurrent PPO."""
