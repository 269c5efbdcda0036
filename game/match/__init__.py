"""The one match loop, and what it measures."""
