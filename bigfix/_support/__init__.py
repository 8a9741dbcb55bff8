"""Plumbing that knows nothing of numbers or devices."""
