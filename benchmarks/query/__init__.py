"""Exact search beside Faiss and BLAS, on vectors grown from real images."""

import os

# The peers get their best kernels and every core. OpenBLAS reads these when it is loaded.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.pop(_name, None)
