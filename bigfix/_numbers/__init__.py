"""The element types, and the exact conversion of values on the host."""
