"""The classical statistical models."""
