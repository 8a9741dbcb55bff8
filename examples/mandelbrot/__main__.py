from ._cli import app

if __name__ == "__main__":
    app(prog_name="bigfix-mandelbrot")
