"""The look-ahead audit of feature functions."""
