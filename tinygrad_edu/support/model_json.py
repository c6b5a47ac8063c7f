"""The JSON that holds a saved model: writing it readably, and reading it with care."""

import json
import math
from collections import Counter
from typing import Any

FORMAT, VERSION = "tinygrad_edu model", 2


def written(item: Any, depth: int = 1) -> str:
    """JSON in which a neuron, or a row of numbers, takes one line."""
    if isinstance(item, dict) and item and not isinstance(item.get("w"), list):
        lines = [f"{json.dumps(key)}: {written(x, depth + 1)}" for key, x in item.items()]
    elif isinstance(item, list) and item and isinstance(item[0], (list, dict)):
        lines = [written(x, depth + 1) for x in item]
    else:
        return json.dumps(item)
    first, last = "{}" if isinstance(item, dict) else "[]"
    body = ",".join(f"\n{'  ' * depth}{line}" for line in lines)
    return f"{first}{body}\n{'  ' * (depth - 1)}{last}"


def parse(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(content, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ValueError("the file is empty") from None
        cause = "it is cut short or damaged" if FORMAT in error.doc else "it is not a saved model"
        raise ValueError(f"{cause} (invalid JSON at line {error.lineno}: {error.msg})") from None
    except UnicodeDecodeError, RecursionError:
        raise ValueError("it is not a saved model, which is JSON text") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is JSON, but not a saved model: "format" is not "{FORMAT}"')
    version = document.get("version")
    if not isinstance(version, (int, float)) or not version >= 1:
        raise ValueError(f'"version" must be a number from 1 up, got {version!r:.40}')
    if version > VERSION:
        raise ValueError(f"its version {version} is newer than {VERSION}; upgrade tinygrad_edu")
    return document


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} appears twice")
    return mapping


def finite(number: Any, place: str) -> float:
    is_number = isinstance(number, (int, float)) and not isinstance(number, bool)
    if not is_number or not abs(number) <= math.nextafter(math.inf, 0):
        raise ValueError(f"{place} must be a finite number, got {number!r:.40}")
    return float(number)
