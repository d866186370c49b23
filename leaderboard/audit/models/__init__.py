"""The look-ahead audit of whole models."""
