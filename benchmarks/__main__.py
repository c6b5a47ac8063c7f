import subprocess
import sys

ALL = ["scalar", "gradcheck", "training", "baselines", "interfaces"]

# A process each, so that one benchmark's imports do not slow the next one's garbage collection.
for name in sys.argv[1:] or ALL:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
