"""Defines what a user asks for and what iterating gives: views, recipes, styles and counts."""
