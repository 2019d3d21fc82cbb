"""What a fit says about the model, the items and the people."""
