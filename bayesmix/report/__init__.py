"""Text, pages, plots and files, made from what results hold."""
