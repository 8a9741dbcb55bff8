"""The array classes, and the code that runs traced functions on them."""
