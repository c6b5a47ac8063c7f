"""The decision boundary on a square grid of scores, as short straight lines."""

import numpy as np

from ...support.tables import Array


def boundary_segments(scores: Array) -> Array:
    """`scores` has a row for each point of the grid, and a column for each class.

    Each row of the result is x0, y0, x1, y1, as shares of the grid's width and height.
    """
    steps = round(len(scores) ** 0.5)
    grid = scores.reshape(steps, steps, -1)
    winners = grid.argmax(axis=2)
    corners = winners[:-1, :-1], winners[:-1, 1:], winners[1:, 1:], winners[1:, :-1]
    rows, columns = np.nonzero(np.any([corners[0] != other for other in corners[1:]], axis=0))
    # Around each such cell, the lead changes hands somewhere along two or more of its sides.
    starts: Array = np.stack([columns, rows], axis=1)[:, None] + [[0, 0], [1, 0], [1, 1], [0, 1]]
    ends = np.roll(starts, -1, axis=1)
    here, there = grid[starts[..., 1], starts[..., 0]], grid[ends[..., 1], ends[..., 0]]
    first, second = here.argmax(axis=2)[..., None], there.argmax(axis=2)[..., None]
    lead, lag = (
        np.take_along_axis(x, first, 2) - np.take_along_axis(x, second, 2) for x in (here, there)
    )
    is_crossed = first != second
    share = np.nan_to_num(lead / np.where(is_crossed, lead - lag, 1.0), nan=0.5).clip(0, 1)
    crossings = (starts + share * (ends - starts)) / (steps - 1)
    middles = (crossings * is_crossed).sum(axis=1) / is_crossed.sum(axis=1)
    segments = np.concatenate([crossings, np.broadcast_to(middles[:, None], crossings.shape)], 2)
    return np.asarray(segments[is_crossed[..., 0]])
