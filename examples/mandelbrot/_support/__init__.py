"""Holds the plumbing that knows nothing of the Mandelbrot set: devices, threads, paths and progress."""
