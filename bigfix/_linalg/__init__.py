"""The solvers behind bigfix.linalg, whose answers are correctly rounded however ill-conditioned the matrix.

Each starts from an answer in float64, refines it at whatever width it needs, and proves an error bound from a
residual. _rounding.py asks for more accuracy until that bound decides every entry's rounding.

_dyadic.py has the matrices that they compute with. _definite.py factors a positive definite matrix, and
_systems.py, _determinant.py and _orthogonal.py build on that. _eigen.py and _general_eigen.py refine
eigenvectors, and _roots.py the roots of polynomials. _modular.py decides what is exactly zero.
"""
