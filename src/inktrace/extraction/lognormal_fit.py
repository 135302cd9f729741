"""Fitting a sum of lognormal strokes to a few seconds of velocity, given as x + iy at even steps.

Time is in steps of 10 ms here, and speed in units of the line's usual speed. A stroke is a row of `CENTRE`
(when half of it is done, t0 + exp(mu)), `WIDTH` (sigma exp(mu)), `SIGMA`, `HEIGHT` (its speed at the centre),
`HEADING` (its direction there) and `TURN`. Unlike t0, mu and sigma, these hardly stand in for each other, so
Levenberg-Marquardt needs few iterations.

It is hand-written because a line takes dozens of small fits: benchmarks/lognormal.py times SciPy's on one.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.recording import Floats, Ints

Vectors = NDArray[np.complex128]

RATE_HZ = 100.0
CENTRE, WIDTH, SIGMA, HEIGHT, HEADING, TURN = range(6)
WIDTHS, SIGMAS, TURNS = (1.2, 60.0), (0.05, 0.6), (-1.5 * math.pi, 1.5 * math.pi)
ROOT_TAU = math.sqrt(math.tau)

_USUAL_SIGMA, _LOG_SIGMA_SD, _TURN_SD, _HEIGHT_SD = 0.25, 0.35, 1.4, 1.1
_TAIL_SD = 3.4
"""A stroke is evaluated within this many standard deviations of its peak, which hold 99.9% of its length."""
_MOST_FREE = 8
_REACH = 2
"""Neighbours on each side that are fitted again when a stroke is added or dropped."""
_DECISIVE = 0.6
"""A stroke below the price is kept if it explains this share of the misfit and the noise around it."""
_NOISE_WEIGHT = 7.0
# Numba would compile a kernel once more for each plain integer that it is called with.
_ZERO: Any = np.int64(0)
_ITERATIONS: Any = np.int64(10)

_Z_LIMIT, _PER_Z = 5.0, 128
_Z = np.linspace(-_Z_LIMIT, _Z_LIMIT, int(2 * _Z_LIMIT * _PER_Z) + 1)
_BELL, _DONE = np.exp(-(_Z**2) / 2), np.array([math.erf(z / math.sqrt(2)) / 2 for z in _Z])


class Penalty(NamedTuple):
    """The squared error that a stroke must remove: usually, at the very least, and to beat the noise."""

    price: float
    floor: float
    chance: float
    noise: float
    """The variance of the velocity's noise."""


class _Scratch(NamedTuple):
    slopes: Vectors
    spans: Ints
    system: Floats
    damped: Floats
    step: Floats
    moved: Floats
    rest: Vectors
    left: Vectors


def fit(velocity: Vectors, strokes: Floats, penalty: Penalty) -> Floats:
    """From these first guesses, the strokes that are worth their price, in the order of their centres."""
    residual, count, scratch = (
        velocity - velocity_of(strokes, len(velocity)),
        len(strokes),
        _scratch(velocity),
    )
    room = np.concatenate([strokes, np.empty((len(velocity) // 3 + 1, 6))])
    trial, left = np.empty_like(room), np.empty_like(residual)
    _polish(room[:count], residual, 0.05 * penalty.price, _ITERATIONS, scratch)
    count = _grow(room, count, residual, penalty, trial, left, np.zeros(len(residual), np.int64), scratch)
    _polish(room[:count], residual, 0.05 * penalty.price, _ITERATIONS, scratch)
    count = _prune(room, count, residual, penalty, trial, left, np.empty_like(residual), scratch)
    _polish(room[:count], residual, 0.015 * penalty.price, 40, scratch)
    return room[:count]


def refined(velocity: Vectors, strokes: Floats, tolerance: float, iterations: int = 40) -> Floats:
    """The same number of strokes after least squares alone, which is the first step of `fit`."""
    strokes, residual = strokes.copy(), velocity - velocity_of(strokes, len(velocity))
    _polish(strokes, residual, tolerance, iterations, _scratch(velocity))
    return strokes


def velocity_of(strokes: Floats, samples: int) -> Vectors:
    """Their sum at the first `samples` steps."""
    velocity = np.zeros(samples, complex)
    _add_all(np.ascontiguousarray(strokes), velocity, np.empty((samples, 6), complex))
    return velocity


def first_guesses(velocity: Vectors, prominence: float) -> Floats:
    """A stroke for each peak of speed that stands out by `prominence`."""
    strokes = np.empty((len(velocity) // 2 + 1, 6))
    return strokes[: _seed(velocity, prominence, strokes)]


def _scratch(velocity: Vectors) -> _Scratch:
    size = 6 * _MOST_FREE
    return _Scratch(
        np.empty((_MOST_FREE, len(velocity), 6), complex),
        np.empty((_MOST_FREE, 2), np.int64),
        np.empty((size, size + 1)),
        np.empty((size, size + 1)),
        np.empty(size),
        np.empty((_MOST_FREE, 6)),
        np.empty_like(velocity),
        np.empty_like(velocity),
    )


@inner
def _clip(value: float, low: float, high: float) -> float:
    return high if value > high else value if value > low else low


@inner
def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inner
def _energy(values: Vectors) -> float:
    total = 0.0
    for value in values:
        total += _dot(value, value)
    return total


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def _support(stroke: Floats, samples: int) -> tuple[int, int]:
    sigma = stroke[SIGMA]
    first = stroke[CENTRE] + stroke[WIDTH] / sigma * (math.exp(-sigma * (_TAIL_SD + sigma)) - 1)
    last = stroke[CENTRE] + stroke[WIDTH] / sigma * (math.exp(sigma * (_TAIL_SD - sigma)) - 1)
    return int(_clip(first + 1, 0.0, float(samples))), int(_clip(last + 1, 0.0, float(samples)))


@inner
def _add(stroke: Floats, sign: float, velocity: Vectors, slopes: Vectors) -> tuple[int, int]:
    """Add or subtract its velocity, and give the samples that it covers.

    Those rows of `slopes` get the derivatives by centre (in widths), log width, sigma, log height, heading
    and turn.
    """
    centre, sigma, height, turn = stroke[CENTRE], stroke[SIGMA], stroke[HEIGHT], stroke[TURN]
    per_width, per_sigma = 1 / stroke[WIDTH], 1 / sigma
    heading = complex(math.cos(stroke[HEADING]), math.sin(stroke[HEADING]))
    first, stop = _support(stroke, len(velocity))
    for i in range(np.uint64(first), np.uint64(stop)):
        u = (i - centre) * per_width
        z, shrink = math.log(1 + sigma * u) * per_sigma, 1 / (1 + sigma * u)
        # Taylor series, from tables and from a quarter of the angle: libm would take most of the time.
        knot = np.uint64((z + _Z_LIMIT) * _PER_Z + 0.5)
        off = z + _Z_LIMIT - knot / _PER_Z
        fall = off * (z - off / 2)
        bell = _BELL[knot] * (1 - fall + fall * fall / 2)
        done = _DONE[knot] + (_BELL[knot] + bell) * off * (0.5 / ROOT_TAU)
        a = turn * done / 4
        b = a * a
        bend = complex(
            1 - b * (1 / 2 - b * (1 / 24 - b * (1 / 720))),
            a * (1 - b * (1 / 6 - b * (1 / 120 - b * (1 / 5040)))),
        )
        bend *= bend
        bend *= bend * heading
        speed = height * bell * shrink
        own = complex(speed * bend.real, speed * bend.imag)
        velocity[i] += complex(sign * own.real, sign * own.imag)
        turning, z_by_sigma = turn * bell * (1 / ROOT_TAU), (u * shrink - z) * per_sigma
        by_centre = own * complex((z + sigma) * shrink, -turning * shrink)
        slopes[i, CENTRE] = by_centre
        slopes[i, WIDTH] = complex(u * by_centre.real, u * by_centre.imag)
        slopes[i, SIGMA] = own * complex(-z * z_by_sigma - u * shrink, turning * z_by_sigma)
        slopes[i, HEIGHT] = own
        slopes[i, HEADING] = complex(-own.imag, own.real)
        slopes[i, TURN] = complex(-own.imag * done, own.real * done)
    return first, stop


@kernel(allocates=True)
def _add_all(strokes: Floats, velocity: Vectors, slopes: Vectors) -> None:
    for p in range(len(strokes)):
        _add(strokes[p], 1.0, velocity, slopes)


@inner
def _normal_equations(slopes: Vectors, spans: Ints, count: int, residual: Vectors, system: Floats) -> None:
    """The upper triangle of J'J, with J'r in the column after it. Strokes meet only where they overlap."""
    size = 6 * count
    for p in range(count):
        own = slopes[p]
        for q in range(p, count):
            other = slopes[q]
            first, stop = np.uint64(max(spans[p, 0], spans[q, 0])), np.uint64(min(spans[p, 1], spans[q, 1]))
            for k in range(6):
                a = b = c = d = e = f = 0.0
                for i in range(first, stop):
                    slope = own[i, k]
                    a += _dot(slope, other[i, 0])
                    b += _dot(slope, other[i, 1])
                    c += _dot(slope, other[i, 2])
                    d += _dot(slope, other[i, 3])
                    e += _dot(slope, other[i, 4])
                    f += _dot(slope, other[i, 5])
                row = system[6 * p + k, 6 * q :]
                row[0], row[1], row[2], row[3], row[4], row[5] = a, b, c, d, e, f
        for k in range(6):
            a = 0.0
            for i in range(np.uint64(spans[p, 0]), np.uint64(spans[p, 1])):
                a += _dot(own[i, k], residual[i])
            system[6 * p + k, size] = a


@inner
def _solve(system: Floats, size: int, step: Floats) -> None:
    """Gaussian elimination of a positive definite system, two rows at a time. It destroys the system."""
    for k in range(0, size, 2):
        upper, lower = system[k], system[k + 1]
        per_upper = 1 / upper[k]
        share = upper[k + 1] * per_upper
        for j in range(np.uint64(k + 1), np.uint64(size + 1)):
            lower[j] -= share * upper[j]
        per_lower = 1 / lower[k + 1]
        for i in range(k + 2, size):
            a, b, row = upper[i] * per_upper, lower[i] * per_lower, system[i]
            if a != 0 or b != 0:
                for j in range(np.uint64(i), np.uint64(size + 1)):
                    row[j] -= a * upper[j] + b * lower[j]
    for k in range(size - 1, -1, -1):
        total = system[k, size]
        for j in range(np.uint64(k + 1), np.uint64(size)):
            total -= system[k, j] * step[j]
        step[k] = total / system[k, k]


@inner
def _prior(stroke: Floats, k: int) -> tuple[float, float]:
    """How far a parameter is from the usual, in standard deviations, and that distance's derivative."""
    if k == SIGMA:
        return math.log(stroke[k] / _USUAL_SIGMA) / _LOG_SIGMA_SD, 1 / (_LOG_SIGMA_SD * stroke[k])
    if k == TURN:
        return stroke[k] / _TURN_SD, 1 / _TURN_SD
    return (stroke[k] / _HEIGHT_SD, stroke[k] / _HEIGHT_SD) if k == HEIGHT else (0.0, 0.0)


@inner
def _limits(stroke: Floats, k: int, samples: int) -> tuple[float, float]:
    if k == CENTRE:
        return -stroke[WIDTH], samples - 1 + stroke[WIDTH]
    return WIDTHS if k == WIDTH else SIGMAS if k == SIGMA else TURNS if k == TURN else (-1e9, 1e9)


@inner
def _refine(
    strokes: Floats, residual: Vectors, tolerance: float, iterations: int, goal: float, scratch: _Scratch
) -> float:
    """Levenberg-Marquardt on a few neighbouring strokes, which changes them and their residual in place.

    It gives the squared error, once a step gains less than `tolerance` or `goal` is clearly out of reach.
    """
    slopes, spans, system, damped, step, moved, rest, left = scratch
    count, samples, size = len(strokes), len(residual), 6 * len(strokes)
    _copy(residual, rest)
    first, stop = samples, 0
    for p in range(count):
        spans[p, 0], spans[p, 1] = _add(strokes[p], 1.0, rest, slopes[p])
        first, stop = min(first, spans[p, 0]), max(stop, spans[p, 1])
    error, damping, gain, weight = _energy(residual), 0.005, 1.0, 0.0
    for iteration in range(iterations if stop > first else 0):
        if gain > 0:
            # The prior weighs as much as the misfit, so it vanishes where the strokes fit exactly.
            weight = _energy(residual[first:stop]) / (stop - first)
            _normal_equations(slopes, spans, count, residual, system)
        gain = error
        for j in range(size):
            p, k = j // 6, j % 6
            _copy(system[j, j : size + 1], damped[j, j:])
            distance, slope = _prior(strokes[p], k)
            scale = system[6 * p + HEIGHT, 6 * p + HEIGHT] + tolerance
            gain += weight * distance * distance
            damped[j, size] -= weight * distance * slope
            low, high = _limits(strokes[p], k, samples)
            held = strokes[p, k] >= high if damped[j, size] > 0 else strokes[p, k] <= low
            damped[j, j] += weight * slope * slope + scale * (1e9 if held else damping)
        _solve(damped, size, step)
        _copy(rest, left)
        for p in range(count):
            for k in range(6):
                old, change = strokes[p, k], _clip(step[6 * p + k], -1.0, 1.0)
                if k in (WIDTH, HEIGHT):
                    new = old * (2 + change) / (2 - change)
                else:
                    new = old + change * (strokes[p, WIDTH] if k == CENTRE else 1.0)
                low, high = _limits(strokes[p], k, samples)
                moved[p, k] = _clip(new, low, high)
                distance = _prior(moved[p], k)[0]
                gain -= weight * distance * distance
            spans[p, 0], spans[p, 1] = _add(moved[p], -1.0, left, slopes[p])
        after = _energy(left)
        gain -= after
        damping *= 0.2 if gain > 0 else 6.0
        if gain > 0:
            error = after
            _take(moved[:count], left, strokes, residual)
            settled = gain < tolerance and gain < 0.02 * weight * (stop - first)
            if (iteration > 0 and settled) or (iteration > 1 and error - 4 * gain > goal):
                break
        elif gain > -0.01 * tolerance:
            break
    return error


@inner
def _take(trial: Floats, left: Vectors, strokes: Floats, residual: Vectors) -> None:
    for p in range(len(trial)):
        _copy(trial[p], strokes[p])
    _copy(left, residual)


@inner
def _sort(strokes: Floats) -> None:
    for p in range(1, len(strokes)):
        while p and strokes[p, CENTRE] < strokes[p - 1, CENTRE]:
            for k in range(6):
                strokes[p, k], strokes[p - 1, k] = strokes[p - 1, k], strokes[p, k]
            p -= 1


@kernel(allocates=True)
def _polish(strokes: Floats, residual: Vectors, tolerance: float, iterations: int, scratch: _Scratch) -> None:
    """Refine all the strokes, in overlapping groups from first to last."""
    for first in range(0, max(len(strokes) - 3, 1), _MOST_FREE - 3):
        _refine(strokes[first : first + _MOST_FREE], residual, tolerance, iterations, np.inf, scratch)
    _sort(strokes)


@inner
def _guess(velocity: Vectors, first: int, stop: int, spread: float, stroke: Floats) -> None:
    """The stroke with this stretch's length, timing and turn, and `spread` times its width."""
    length = mean = square = 0.0
    for i in range(first, stop):
        speed = math.sqrt(_dot(velocity[i], velocity[i])) + 1e-9
        length, mean, square = length + speed, mean + speed * i, square + speed * i * i
    mean /= length
    early = late = 0j
    for i in range(first, stop):
        if i < mean:
            early += velocity[i]
        else:
            late += velocity[i]
    width = _clip(spread * math.sqrt(abs(square / length - mean * mean)), *WIDTHS)
    whole, bend = early + late, late * complex(early.real, -early.imag)
    stroke[CENTRE], stroke[WIDTH], stroke[SIGMA] = mean - 0.1 * width, width, _USUAL_SIGMA
    stroke[HEIGHT], stroke[HEADING] = length / (width * ROOT_TAU), math.atan2(whole.imag, whole.real)
    stroke[TURN] = _clip(2 * math.atan2(bend.imag, bend.real), -math.pi, math.pi)


@kernel(allocates=True)
def _seed(velocity: Vectors, prominence: float, strokes: Floats) -> int:
    count = first = valley = _ZERO
    peak, lowest, falling = 0.0, 0.0, False
    for i in range(len(velocity) + 1):
        speed = math.sqrt(_dot(velocity[i], velocity[i])) if i < len(velocity) else 0.0
        ends = i == len(velocity) or i - first > 2.5 * WIDTHS[1]
        if ends or (falling and speed > 1.05 * lowest + prominence):
            stop = i if ends else valley
            if peak > prominence and count < len(strokes):
                _guess(velocity, first, stop, 1.1, strokes[count])
                count += 1
            first, peak, falling = stop, speed, False
        if not falling:
            peak = speed if speed > peak else peak
            falling, lowest, valley = peak > 1.05 * speed + prominence, speed, i
        elif speed < lowest:
            lowest, valley = speed, i
    return count


@inner
def _split(strokes: Floats, p: int, residual: Vectors, slopes: Vectors) -> None:
    """Make two halves of the stroke that stands at both `p` and the next row."""
    _add(strokes[p], 1.0, residual, slopes)
    for side in range(2):
        half, sign = strokes[p + side], 2 * side - 1
        width = _clip(0.75 * half[WIDTH], *WIDTHS)
        half[CENTRE] += sign * 0.65 * half[WIDTH]
        half[HEIGHT] *= 0.5 * half[WIDTH] / width
        half[HEADING] += sign * 0.22 * half[TURN]
        half[WIDTH], half[TURN] = width, 0.6 * half[TURN]
        _add(half, -1.0, residual, slopes)


@inner
def _worth(penalty: Penalty, residual: Vectors, share: float, width: float) -> float:
    """What a stroke must remove, with this residual around it. Noise is quick, and mimics narrow ones."""
    around = _energy(residual) + _NOISE_WEIGHT * penalty.noise * len(residual)
    chance = penalty.chance * _clip(4 / (width * width), 0.05, 1.0)
    return _clip(_clip(share * around, penalty.floor, penalty.price), chance, np.inf)


@kernel(allocates=True)
def _grow(
    strokes: Floats,
    count: int,
    residual: Vectors,
    penalty: Penalty,
    trial: Floats,
    left: Vectors,
    failures: Ints,
    scratch: _Scratch,
) -> int:
    """Where the misfit is worst, split a stroke or add one, until both have failed everywhere."""
    samples, error, slopes = len(residual), _energy(residual), scratch.slopes[0]
    while count < len(strokes):
        worst, most = _ZERO - 1, 0.3 * (penalty.floor + 0.05 * penalty.chance)
        for i in range(samples):
            misfit = _energy(residual[max(i - 2, 0) : i + 3])
            if failures[i] < 2 and misfit > most:
                worst, most = i, misfit
        if worst < 0:
            break
        here = _dot(residual[worst], residual[worst])
        owner, loudest, place = -1, 0.0, _ZERO
        for p in range(count):
            u = (worst - strokes[p, CENTRE]) / strokes[p, WIDTH]
            place += u > 0
            loud = strokes[p, HEIGHT] * math.exp(-u * u / 4)
            if loud > loudest:
                owner, loudest = p, loud
        split = owner >= 0 and (loudest * loudest > 4 * here) == (failures[worst] == 0)
        place = owner if split else place
        for p in range(count + 1):
            _copy(strokes[p - (p > place)], trial[p])
        _copy(residual, left)
        first, stop = worst, worst + 1
        if split:
            _split(trial, place, left, slopes)
        else:
            while first > 0 and _dot(residual[first - 1], residual[worst]) > 0.1 * here:
                first -= 1
            while stop < samples and _dot(residual[stop], residual[worst]) > 0.1 * here:
                stop += 1
            _guess(residual, first, stop, 1.1, trial[place])
            _add(trial[place], -1.0, left, slopes)
        first, stop = max(min(first, worst - 4), 0), min(max(stop, worst + 5), samples)
        begins, ends = _support(trial[place], samples)[0], _support(trial[place + split], samples)[1]
        around = residual[min(first, begins) : max(stop, ends)]
        worth, after = _worth(penalty, around, _DECISIVE, trial[place, WIDTH]), error
        if _energy(around) > worth and most > 0.3 * worth:
            free = trial[max(place - _REACH, 0) : min(place + split + _REACH, count) + 1]
            after = _refine(free, left, 0.05 * worth, _ITERATIONS, error - worth, scratch)
            worth = _worth(penalty, around, _DECISIVE, min(trial[place, WIDTH], trial[place + split, WIDTH]))
        if after < error - worth:
            count, error = count + 1, after
            _take(trial[:count], left, strokes, residual)
            _sort(strokes[:count])
        else:
            failed = failures[worst] + 1
            for i in range(first, stop):
                failures[i] = max(failures[i], failed)
    return count


@kernel(allocates=True)
def _prune(
    strokes: Floats,
    count: int,
    residual: Vectors,
    penalty: Penalty,
    trial: Floats,
    left: Vectors,
    part: Vectors,
    scratch: _Scratch,
) -> int:
    """Try without each stroke in turn, merged into the larger neighbour that it overlaps most."""
    p, error, slopes = -1, _energy(residual), scratch.slopes[0]
    while p + 1 < count:
        p += 1
        own, mate, overlap = strokes[p], -1, 0.0
        for q in range(max(p - 2, 0), min(p + 3, count)):
            other = strokes[q]
            apart, size = own[CENTRE] - other[CENTRE], other[HEIGHT] * other[HEIGHT] * other[WIDTH]
            near = math.exp(-apart * apart / (2 * (own[WIDTH] * own[WIDTH] + other[WIDTH] * other[WIDTH])))
            if q != p and near > overlap and size >= own[HEIGHT] * own[HEIGHT] * own[WIDTH]:
                mate, overlap = q, near
        for i in range(len(part)):
            part[i] = 0
        first, stop = _add(own, 1.0, part, slopes)
        if _energy(part[first:stop]) * (1 - overlap) * (1 - overlap) > 60 * penalty.price + penalty.chance:
            continue
        for q in range(count - 1):
            _copy(strokes[q + (q >= p)], trial[q])
        place, merged = p, overlap > 0.2 and stop > first
        if merged:
            begins, ends = _add(strokes[mate], 1.0, part, slopes)
            first, stop, place = min(first, begins), max(stop, ends), mate - (mate > p)
        for i in range(len(part)):
            left[i] = residual[i] + part[i]
        if merged:
            _guess(part, first, stop, 0.95, trial[place])
            _add(trial[place], -1.0, left, slopes)
        worth = _worth(penalty, residual[first:stop], _DECISIVE / (1 - _DECISIVE), own[WIDTH])
        free = trial[max(place - _REACH, 0) : min(place + merged + _REACH, count - 1)]
        after = _refine(free, left, 0.05 * worth, _ITERATIONS, error + worth, scratch)
        if after < error + worth:
            count, error, p = count - 1, after, max(p - 2, -1)
            _take(trial[:count], left, strokes, residual)
            _sort(strokes[:count])
    return count
