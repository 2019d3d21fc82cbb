"""The models. Each is a component: its priors, and the weight that it gives each cell."""
