"""Tracing: a function is called with stand-ins for its values, which record what it does as a program."""
