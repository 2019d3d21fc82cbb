"""Which of two models to prefer: the tests, the decision flow, λ and parsimony."""
