"""OpenCL sources of bigfix, installed as data. Not a public interface."""
