"""Responses, count tables and their tallies. Nothing here imports PyMC or opens a file."""
