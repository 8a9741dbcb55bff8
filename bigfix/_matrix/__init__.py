"""Exact products of integer matrices in a residue number system (RNS), with the CRT to convert back.

_product.py is the entry point, and _moduli.py explains the arithmetic. _tiling.py chooses between the two
implementations, _tensor.py and _portable.py, whose interface is in _method.py. The kernels are in cl/matrix/.
"""
