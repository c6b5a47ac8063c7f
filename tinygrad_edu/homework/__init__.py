"""Students' engines: setting the homework, checking it, and grading it.

`sources` and `slicing` find the definitions in a file, and `loading` runs them. `examiner` leads
the checks, which are in `operations`, `backward`, `networks` and `robustness`. Each makes `trials`
under the watch of `containing`, and `blame` traces failures to their root. `process` does all that
in a child process.
"""

from .examiner import check_engine
from .loading import load_engine
from .process import check_file
from .report import EngineReport

__all__ = ["EngineReport", "check_engine", "check_file", "load_engine"]
