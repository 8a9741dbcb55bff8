"""What an element is, and exact conversion of values on the host."""
