"""Plumbing that knows nothing of the Mandelbrot set."""
