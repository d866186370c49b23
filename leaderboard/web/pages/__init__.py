"""The cards of each page."""
