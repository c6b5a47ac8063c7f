"""The checks. `examiner` runs them in order, causes before effects.

A check earns its points only by behaviour that was seen. So that one mistake is charged once, a
part that is wrong or missing is replaced by a right one while the parts that use it are checked:
see `right_ops` and `right_network`.
"""
