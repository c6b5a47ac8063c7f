"""`gradcheck` beside fixed-step checks, on 10,000 seeded random programs."""

from collections import Counter
from unittest import mock

from tinygrad_edu import Value
from tinygrad_edu.check import gradcheck, random_program

from .timing import table

PROGRAMS = 10_000


def fixed_step(step, atol, rtol):
    def verdict(program):
        inputs = [Value(x) for x in program.inputs]
        program(*inputs).backward()
        for i, x in enumerate(inputs):
            moved = [[Value(v.data + d * (v is x)) for v in inputs] for d in (step, -step)]
            try:
                numeric = (program(*moved[0]).data - program(*moved[1]).data) / (2 * step)
            except ArithmeticError, ValueError:
                return "wrong"  # those libraries get NaN here, which fails their comparison
            if not abs(inputs[i].grad - numeric) <= atol + rtol * abs(numeric):
                return "wrong"
        return "ok"

    return verdict


CHECKERS = {
    "`gradcheck`": lambda program: gradcheck(program, program.inputs).status,
    "PyTorch's settings": fixed_step(1e-6, atol=1e-5, rtol=1e-3),
    "MiniTorch's settings": fixed_step(1e-6, atol=1e-2, rtol=1e-2),
}


def with_wrong_tanh(factor):
    """Multiply the derivative of `Value.tanh` by `factor`, for the length of a block."""
    right = Value.tanh

    def tanh(x):
        result = right(x)
        result.local_grads = (factor * result.local_grads[0],)
        return result

    return mock.patch.object(Value, "tanh", tanh)


def is_moderate(program):
    return all(abs(v.data) <= 1000 for v in program.variables(*map(Value, program.inputs)))


def main():
    programs = [random_program(seed, max_steps=20) for seed in range(PROGRAMS)]
    moderate = set(filter(is_moderate, programs))
    touched = [p for p in programs if any(step.op == "tanh" for step in p.steps)]
    rows = []
    for name, verdict in CHECKERS.items():
        verdicts = [(verdict(p), p in moderate) for p in programs]
        counts = Counter(verdicts)
        undecided = counts["undecided", True] / sum(kept for _, kept in verdicts)
        with with_wrong_tanh(1.001):
            caught = sum(
                verdict(p) == "wrong"
                for p, (before, _) in zip(programs, verdicts, strict=True)
                if before != "wrong" and any(step.op == "tanh" for step in p.steps)
            )
        alarms = counts["wrong", True] + counts["wrong", False]
        rows.append([name, alarms, f"{undecided:.1%}", f"{caught:,} of {len(touched):,}"])
    header = ["Checker", "False alarms", "Undecided within ±1,000", "0.1% error in tanh caught"]
    table(f"Gradient checks of {PROGRAMS:,} random programs", header, rows)


if __name__ == "__main__":
    main()
