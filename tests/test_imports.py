"""import-linter holds the layers. This holds what `import tinygrad_edu` costs."""

import subprocess
import sys

CORE = "engine", "ops", "nn", "support"


def test_the_package_loads_the_core_alone():
    script = (
        "import sys; old = set(sys.modules); import tinygrad_edu; print(*sys.modules.keys() - old)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert {".".join(name.split(".")[:2]) for name in ours} == {
        "tinygrad_edu",
        *(f"tinygrad_edu.{name}" for name in CORE),
    }
