"""Text that `print` can show, also where the console is not Unicode."""

import sys

PLAIN = {"×": "*", "∂": "d", "→": "->", "…": "...", "θ": "theta", "−": "-"}
PLAIN |= {
    "δ": "delta",
    "σ": "sigma",
    "Σ": "sum",
    "ᵀ": ".T",
    "⊙": "*",
    "·": "@",
    "′": "'",
    "±": "+-",
}
PLAIN |= {mark: f"_{letter}" for mark, letter in zip("ₖ₀₁₂₃", "k0123", strict=True)}


def for_console(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {ord(s): plain for s, plain in PLAIN.items() if not s.encode(encoding, "ignore")}
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def say(text: object) -> None:
    print(for_console(str(text)), flush=True)
