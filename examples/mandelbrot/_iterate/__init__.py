"""Iterates points: reference orbits, perturbation with BLA, the direct method, and Newton's method."""
