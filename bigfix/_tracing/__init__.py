"""Stand-ins for values, which record what a function does as a program."""
