"""Ratios against peers, each from one run. `python -m benchmarks [name ...]` runs them."""

import os

# Every contestant gets one thread. This must happen before NumPy, PyTorch or JAX is imported.
for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS":
    os.environ[variable] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
