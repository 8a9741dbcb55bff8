"""Colours counts, and resamples the frames of a film from its exponential map."""
