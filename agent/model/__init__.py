"""The network, its preprocessing and its checkpoint format."""
