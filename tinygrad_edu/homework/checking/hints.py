"""What an exception in a student's engine usually means."""

import re

from ..monitor import Attempt, Borrowed, Unfinished

WRAP = "a plain number must become a Value first, and a Value must not be wrapped again"
NESTED = "a Value inside a Value: compute with .data, and wrap only plain numbers"
BY_MESSAGE = {
    r"'NoneType' object is not callable": (
        "the backward function was called, not attached: drop the () after its name"
    ),
    r"unhashable type": "a class with __eq__ needs __hash__ too, to go in a set",
    r"'(int|float)' object has no attribute": WRAP,
    r"unsupported operand.*'int' and": (
        "a number is on the left, as sum() starts from 0: "
        "add __radd__ and its kin, or start the sum from a Value"
    ),
    r"unsupported operand.*'NoneType'|'NoneType' object": (
        "something is None: a missing return, or a grad that does not start at 0"
    ),
    r"must be real number|float\(\) argument|unsupported operand.*'float' and": (
        "a Value is used where a number is needed: use its .data"
    ),
    r"object is not iterable": (
        "one Value is used where a list or a tuple is needed; a tuple of one is (self,)"
    ),
    r"is not defined|has no attribute": "a misspelt name, or one that the file does not define",
    r"positional argument|keyword argument": "a call does not match the function's parameters",
    r"out of range": "a loop goes one step too far",
}


def hint_for(attempt: Attempt) -> str:
    error = attempt.error
    if isinstance(error, Unfinished):
        return "an endless loop, a huge computation, or a sort with no visited set"
    if isinstance(error, Borrowed):
        return "only your own code earns points: write this part yourself"
    if isinstance(error, ImportError):
        return "a package that is not installed here, or a file that was not handed in"
    if isinstance(error, SystemExit):
        return "a leftover exit() ends the program"
    if isinstance(error, RecursionError):
        if any(re.match(r"__r(add|sub|mul|truediv|pow)__", code.co_name) for code in attempt.calls):
            return (
                "with a number on the left, `other - self` calls __rsub__ again, "
                "and so for each operator: make `other` a Value first"
            )
        return "a function calls itself without end"
    found = (hint for pattern, hint in BY_MESSAGE.items() if re.search(pattern, str(error)))
    return next(found, "this line fails for ordinary numbers")
