"""From a program to kernels and their launches."""
