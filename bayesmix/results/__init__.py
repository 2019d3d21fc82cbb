"""Frozen records of what an analysis found. They hold no model, and word nothing."""
