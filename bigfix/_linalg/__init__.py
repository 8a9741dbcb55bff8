"""Solvers that work as wide as they must, and prove their error bounds with exact residuals."""
