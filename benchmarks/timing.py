"""Timing and tables, shared by the benchmarks."""

import gc
import statistics
import time


def race(jobs, repeats=5, collect=True):
    """Median seconds for each named job. They take turns, and each pays for its own garbage."""
    times = {name: [] for name in jobs}
    gc.collect()
    empty = seconds(gc.collect) if collect else 0.0  # what a collection costs with no garbage
    for _ in range(repeats):
        for name, job in jobs.items():
            time = seconds(job)
            times[name].append(time + (max(0.0, seconds(gc.collect) - empty) if collect else 0.0))
    return {name: statistics.median(samples) for name, samples in times.items()}


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def duration(time):
    for unit, size in ("s", 1), ("ms", 1e-3):
        if time >= size:
            return f"{time / size:.3g} {unit}"
    return f"{time * 1e6:.3g} µs"
