"""The OpenCL runtime: it finds devices, compiles and checks kernels, pools memory and queues work."""
