"""Students' engines: setting the homework, checking it, and grading it.

`loading/` finds the classes in what was handed in. `checking/` tests them, and gives a `report`.
`grading/` does both in a child process, for one student or a whole class. All of the student's
code runs under the `monitor`.
"""

from .checking.examiner import check_engine
from .grading.process import check_file
from .loading.submission import load_engine
from .report import EngineReport

__all__ = ["EngineReport", "check_engine", "check_file", "load_engine"]
