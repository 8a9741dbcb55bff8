"""The elementwise operations on floats, which are lowered to the primitives while they are traced."""
