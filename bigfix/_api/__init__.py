"""The public functions, grouped by topic. The package exports them all under one flat namespace."""
