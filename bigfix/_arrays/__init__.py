"""The array classes, and running traced functions on them."""
