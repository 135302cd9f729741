"""Dynamic time warping of outlines, and their average (Petitjean, Ketterlin and Gançarski 2011).

The alignment is compiled because an audit aligns tens of thousands of pairs, and needs its own local cost.
"""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.recording import Floats, Ints

DIRECTION = 0.7
WARP_COST = 0.05
_BAND = 0.4
_SLOPE = 0.25


def with_directions(paths: Floats) -> Floats:
    """Paths of x and y, with the direction of travel as two more columns."""
    padded = np.concatenate((paths[:, :1], paths, paths[:, -1:]), axis=1)
    steps = padded[:, 2:] - padded[:, :-2]
    scale = DIRECTION / (np.sqrt(steps[..., :1] ** 2 + steps[..., 1:] ** 2) + 1e-9)
    return np.concatenate((paths, steps * scale), axis=2)


def nearest(paths: Floats, templates: Floats, most: Floats) -> tuple[Floats, Ints]:
    """For each path, drawn from either end, the distance to the nearest template, and which that is.

    Both have directions. Where none is within the path's `most`, these are infinity and -1.
    """
    best, which = np.array(most, float), np.full(len(paths), -1)
    for way in (paths, _backwards(paths)):
        _find_nearer(way, templates, _table(paths.shape[1]), best, which)
    return np.where(which < 0, np.inf, best), which


def averaged(paths: Floats, template: Floats) -> Floats:
    """Each point of the template, moved to the mean of the paths' points that align with it."""
    sums = np.zeros((len(template), 5))
    _add_aligned(paths, _backwards(paths), template, _table(len(template)), sums)
    return sums[:, :4] / sums[:, 4:]


def picture_distance(a: Floats, b: Floats) -> float:
    """The larger of the two chamfer distances, with the lines' slopes. The order of strokes plays no part."""
    return max(_chamfer(a, b), _chamfer(b, a))


def _chamfer(a: Floats, b: Floats) -> float:
    """From the points of `a` to the line `b`, but for the farthest, which may lie on a pen lift."""
    dx, dy = (b[1:, :2] - b[:-1, :2]).T
    u, v, squared = a[:, :1] - b[:-1, 0], a[:, 1:2] - b[:-1, 1], dx * dx + dy * dy + 1e-12
    along = ((u * dx + v * dy) / squared).clip(0, 1)
    slope = (a[:, 2:3] * dy - a[:, 3:] * dx) ** 2 / squared
    distances = ((u - along * dx) ** 2 + (v - along * dy) ** 2 + _SLOPE * slope).min(axis=1)
    return np.sqrt(np.sort(distances)[: len(a) - len(a) // 8].mean())


def _table(points: int) -> Floats:
    table = np.full((points + 1, points + 1), np.inf)
    table[0, 0] = 0
    return table


def _backwards(paths: Floats) -> Floats:
    turned = paths[:, ::-1].copy()
    turned[..., 2:] *= -1
    return turned


@kernel("f8[:,:,:], f8[:,:,:], f8[:,:], f8[:], i8[:]")
def _find_nearer(paths: Floats, templates: Floats, table: Floats, best: Floats, which: Ints) -> None:
    for n in range(len(paths)):
        for k in range(len(templates)):
            distance = _align(paths[n], templates[k], table, best[n])
            if distance < best[n]:
                best[n], which[n] = distance, k


@kernel("f8[:,:,:], f8[:,:,:], f8[:,:], f8[:,:], f8[:,:]")
def _add_aligned(paths: Floats, turned: Floats, template: Floats, table: Floats, sums: Floats) -> None:
    """The last column of `sums` counts the points."""
    for n in range(len(paths)):
        path = turned[n]
        backwards = _align(path, template, table, np.inf)
        if _align(paths[n], template, table, np.inf) <= backwards:
            path = paths[n]
        else:
            _align(path, template, table, np.inf)
        i = j = len(template)
        while i > 0 and j > 0:
            for column in range(4):
                sums[j - 1, column] += path[i - 1, column]
            sums[j - 1, 4] += 1
            both, up, left = table[i - 1, j - 1], table[i - 1, j] + WARP_COST, table[i, j - 1] + WARP_COST
            if both <= min(up, left):
                i, j = i - 1, j - 1
            elif up <= left:
                i -= 1
            else:
                j -= 1


@inner
def _align(a: Floats, b: Floats, table: Floats, most: float) -> float:
    """The root mean square distance along the best alignment, or infinity once it must exceed `most`."""
    points = len(a)
    band, ceiling = int(_BAND * points), most * most * points
    for i in range(points):
        best = left = np.inf
        for j in range(max(0, i - band), min(points, i + band + 1)):
            cost = (a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2
            cost += (a[i, 2] - b[j, 2]) ** 2 + (a[i, 3] - b[j, 3]) ** 2
            left = cost + min(min(table[i, j], table[i, j + 1] + WARP_COST), left + WARP_COST)
            table[i + 1, j + 1], best = left, min(best, left)
        if best > ceiling:
            return np.inf
    return np.sqrt(table[points, points] / points)
