"""OpenCL: finding devices, building kernels and queueing work."""
