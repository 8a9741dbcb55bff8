"""The way from NumPy's functions and ufuncs to bigfix's, by NumPy's protocols for other arrays."""
