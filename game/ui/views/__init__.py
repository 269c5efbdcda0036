"""What the windows show during a match."""
