"""Arrays in device memory, and the kernels that move and reduce them."""
