"""One blocking event loop for each screen."""
