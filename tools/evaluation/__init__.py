"""What tools/evaluate draws, and how it scores the results."""
