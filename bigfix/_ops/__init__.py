"""The elementwise operations, each of which records itself as primitives of a program."""
