"""Implements the command `bigfix-mandelbrot`."""
