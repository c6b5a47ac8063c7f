import os
import subprocess
import sys

ALL = ["scalar", "gradcheck", "training", "course", "scripts", "baselines", "interfaces", "lab"]

# Every contestant gets one thread, on one core.
for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS":
    os.environ[variable] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

# A process each, so that one benchmark's imports do not slow the next one's garbage collection.
for name in sys.argv[1:] or ALL:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
