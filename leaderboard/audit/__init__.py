"""Checks that an adapter keeps the rules."""
