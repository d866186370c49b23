"""The studies behind docs/findings.md.

Each has a module with `measure`, which runs it and gives its scores, and with `blocks` and `draw`, which turn the
stored scores into the page's tables and plot.
"""
