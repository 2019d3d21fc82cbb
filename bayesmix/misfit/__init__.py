"""The mixture index of fit π*: its estimate, its limits and its posterior."""
