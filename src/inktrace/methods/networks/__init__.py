"""What the neural methods are made of: their inputs, their layers and the one training loop."""
