import os
import subprocess
import sys

ALL = "lab scalar gradcheck training course lecture scripts baselines interfaces"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
ONE_THREAD["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

# A process each, so that one benchmark's imports do not slow the next one's garbage collection.
for name in sys.argv[1:] or ALL.split():
    if cores:  # every contestant gets one; the lab's browser, and the lecture's threads, a second
        os.sched_setaffinity(0, cores[-2:] if name in ("lab", "lecture") else cores[-1:])
    settings = os.environ | ({} if name == "lecture" else ONE_THREAD)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True, env=settings)
