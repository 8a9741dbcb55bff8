"""The `bigfix-mandelbrot` command."""
