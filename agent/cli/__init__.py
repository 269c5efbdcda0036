"""One module for each command. No other package writes to the terminal."""
