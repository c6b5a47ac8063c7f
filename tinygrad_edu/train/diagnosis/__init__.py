"""Why a model does not learn: short experiments, each of which may give a finding.

`model` runs them for `diagnose`, causes before effects. It builds a `case`, and asks `forward`,
`cuts`, `labels`, `preferences`, `structure`, `settings`, `signals` and `rates` in turn. For
`diagnose_step`, `loop` records `steps`, and asks `loop_faults` and `updates`. Both find the
student's lines by `listening` to Values, and give a `report`.
"""
