"""Reads and writes the renderer's files: locations, palettes, images, counts and films."""
