"""The models behind shape and ranking, which all share one graph."""
