"""Plotly figures of a run."""
