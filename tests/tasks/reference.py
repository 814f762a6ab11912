"""A slow, plain ABX scorer, which the fast one must match."""

import math
from collections import defaultdict
from functools import cache
from itertools import product
from statistics import mean


def between_frames(x, y, distance):
    x, y = [float(v) for v in x], [float(v) for v in y]
    if distance == "euclidean":
        return math.dist(x, y)
    if distance == "identical":
        return float(x != y)
    if distance == "kl_symmetric":
        return (
            sum((p - q) * math.log((p + 1e-6) / (q + 1e-6)) for p, q in zip(x, y, strict=True)) / 2
        )
    if not (any(x) and any(y)):
        return 0.5 * (x != y)
    cosine = sum(p * q for p, q in zip(x, y, strict=True)) / math.hypot(*x) / math.hypot(*y)
    return math.acos(max(-1, min(1, round(cosine, 14)))) / math.pi


def dtw(x, y, distance):
    """Fill the lattice, then walk back along the cheapest path to find its length."""
    total = defaultdict(lambda: math.inf, {(-1, -1): 0})
    for i, j in product(range(len(x)), range(len(y))):
        before = min(total[i - 1, j - 1], total[i, j - 1], total[i - 1, j])
        total[i, j] = before + between_frames(x[i], y[j], distance)
    end = i, j = len(x) - 1, len(y) - 1
    steps = 1
    while (i, j) != (0, 0):
        i, j = min([(i - 1, j - 1), (i, j - 1), (i - 1, j)], key=total.__getitem__)
        steps += 1
    return total[end] / steps


def cells(items, frames, on, by=(), across=(), distance="angular"):
    """{(on of A, on of B, by values, across values of A, across values of X): [error, ...]}."""
    rows = items.to_dict("records")
    apart = cache(lambda x, y: dtw(frames[x], frames[y], distance))
    found = defaultdict(list)
    for (i, a), (j, b), (k, x) in product(enumerate(rows), repeat=3):
        if (
            a[on] == x[on] != b[on]
            and i != k
            and all(a[name] == b[name] == x[name] for name in by)
            and all(a[name] == b[name] != x[name] for name in across)
        ):
            values = [
                tuple(r[n] for n in names) for r, names in [(a, by), (a, across), (x, across)]
            ]
            tie = math.isclose(apart(k, i), apart(k, j), rel_tol=1e-9, abs_tol=1e-12)
            found[a[on], b[on], *values].append(50 if tie else 100 * (apart(k, i) > apart(k, j)))
    return found


def average(found, by, across, order):
    """Nest the cells from the outermost level inwards, and take means from the inside out."""
    tree = {}
    for (a, b, by_values, of_a, of_x), errors in found.items():
        of_a, of_x = (
            dict(zip([*by, *across], by_values + own, strict=True)) for own in (of_a, of_x)
        )
        speaker, x_speaker = of_a.pop("speaker", None), of_x.pop("speaker", None)
        context = (*of_a.values(), *of_x.values())
        if order == "speakers-first":
            path = [frozenset((a, b)), context, (speaker, x_speaker), a]
        else:
            path = [(a, b), speaker, (context, x_speaker)]
        node = tree
        for key in path[:-1]:
            node = node.setdefault(key, {})
        node[path[-1]] = mean(errors)
    return _mean(tree)


def _mean(node):
    return mean(map(_mean, node.values())) if isinstance(node, dict) else node
