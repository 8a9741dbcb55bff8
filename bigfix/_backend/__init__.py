"""Plans a program, prints it as kernels, and launches them."""
