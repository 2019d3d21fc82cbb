"""MAP estimates and posterior draws, for any model."""
