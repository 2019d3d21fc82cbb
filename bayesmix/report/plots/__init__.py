"""Plots of results, as matplotlib figures."""

from .canvas import to_png
from .catalogue import plot_result, report_figures, tables_for, tables_of_figures

__all__ = ["plot_result", "report_figures", "tables_for", "tables_of_figures", "to_png"]
