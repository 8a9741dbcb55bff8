"""Iterating points: reference orbits, perturbation, and full precision."""
