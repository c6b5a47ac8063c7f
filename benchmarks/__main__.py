import os
import subprocess
import sys

ALL = ["lab", "scalar", "gradcheck", "training", "course", "scripts", "baselines", "interfaces"]

for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS":
    os.environ[variable] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

# A process each, so that one benchmark's imports do not slow the next one's garbage collection.
for name in sys.argv[1:] or ALL:
    if cores:  # every contestant gets one; the lab gets a second, for the browser
        os.sched_setaffinity(0, cores[-2:] if name == "lab" else cores[-1:])
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
