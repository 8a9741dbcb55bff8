"""Plumbing that knows nothing of numbers or devices: file locks, atomic writes, progress bars and pickles."""
