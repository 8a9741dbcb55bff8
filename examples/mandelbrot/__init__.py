"""Deep Mandelbrot images, made with the public interface of bigfix."""
