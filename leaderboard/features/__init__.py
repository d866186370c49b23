"""Causal transforms, for any adapter to use."""
