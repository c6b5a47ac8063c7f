"""The lab: one page over one function, `reply`, which runs in a `server` or in an `export`.

`settings` and `problem` say what to train, `run` trains it, and `pictures` and `rivals` show it.
`script` writes the same run as Python. `cells` and `table` read users' data.
"""

from .messages import reply

__all__ = ["reply"]
