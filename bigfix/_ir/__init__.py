"""A computation as data: programs, and the table of their operations."""
