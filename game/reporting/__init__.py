"""Summaries, tables and charts of matches."""
