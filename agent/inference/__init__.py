"""The agent in a match: observation -> network -> adjuster -> action."""
