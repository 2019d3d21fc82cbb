"""Responses, count tables and their readers. Nothing here imports PyMC."""
