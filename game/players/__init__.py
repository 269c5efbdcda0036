"""Controllers of the left paddle."""
