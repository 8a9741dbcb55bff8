"""Arrays in device memory: their buffers and views, and the kernels that move, fill, reduce and sort them."""
