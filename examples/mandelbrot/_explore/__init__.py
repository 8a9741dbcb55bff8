"""Implements the explorer: a page in the browser, and the server that renders for it."""
