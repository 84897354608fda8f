"""Agglomerative and sequential information bottleneck (aIB and sIB).

Pieces of speech x are described by distributions over relevance variables y. Everything here works
on rows of the joint distribution p(x, y), which add up when pieces merge.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from whowhen.clustering.greedy import renumbered
from whowhen.frames import Floats, Ints

_TINY = np.float32(1e-30)
_MOST_SWEEPS = 10
_MOST_ROWS = 400  # merged at once: time grows with the square of this
_ROWS_LEFT = 100


def information(joint: Floats) -> float:
    """I(Y;C) in nats, for rows p(c, y)."""
    return float(_entropy_mass(joint.sum(axis=0)) - _entropy_mass(joint).sum())


def merge_costs(row: Floats, others: Floats, beta: float) -> Floats:
    """What I(Y;C) - I(C;X)/β loses by merging `row` with each of `others`.

    This equals (pᵢ + pⱼ)·[JS(p(y|i), p(y|j)) - H(π)/β], with π their shares of pᵢ + pⱼ.
    """
    used = np.flatnonzero(row)  # a piece has few of the variables, and the others cancel out
    masses = _mixing(row.sum(), others @ np.ones_like(row))
    costs: Floats = (1 - 1 / beta) * masses - _mixing(row[used], others[:, used]).sum(axis=1)
    return costs


def partitions(
    joint: Floats, beta: float, progress: Callable[[float], None] = lambda done: None
) -> Iterator[Ints]:
    """Each row's cluster, at the start and after each cheapest merge, down to one cluster.

    Of very many rows, those of each stretch of time are first merged among themselves.
    """
    labels: Ints = np.arange(len(joint))
    while len(joint) > _MOST_ROWS:
        groups: list[Ints] = []
        for block in np.array_split(joint, len(joint) // _MOST_ROWS + 1):
            progress(0)
            left = next(islice(_merging(block, beta), len(block) - _ROWS_LEFT, None))
            groups.append(left + len(groups) * _ROWS_LEFT)
        joint, labels = summed(joint, np.concatenate(groups)), np.concatenate(groups)[labels]
    for done, merged in enumerate(_merging(joint, beta)):
        progress(done / len(joint))
        yield merged[labels]


def _merging(joint: Floats, beta: float) -> Iterator[Ints]:
    joint, labels = joint.copy(), np.arange(len(joint))
    own = _cost(joint, beta)
    costs = np.full((len(joint), len(joint)), np.inf, np.float32)

    def update(one: int, others: Ints) -> None:
        both = _cost(joint[others] + joint[one], beta)
        costs[one, others] = costs[others, one] = both - own[others] - own[one]

    for one in range(len(joint)):
        update(one, labels[:one])
    yield labels
    for _ in range(len(joint) - 1):
        kept, gone = divmod(int(costs.argmin()), len(joint))
        labels = np.where(labels == gone, kept, labels)
        yield renumbered(labels)
        joint[kept] += joint[gone]
        own[kept] = _cost(joint[kept], beta)
        costs[gone] = costs[:, gone] = np.inf
        update(kept, np.flatnonzero(np.isfinite(costs[kept])))


def selected(
    joint: Floats, candidates: Iterable[Ints], least_nmi: float, fewest: int, most: int
) -> list[Ints]:
    """The partitions from `most` clusters down to the last with I(Y;C)/I(Y;X) ≥ `least_nmi`."""
    needed = least_nmi * information(joint)
    kept: list[Ints] = []
    for labels in candidates:
        if (size := labels.max() + 1) > most:
            continue
        if kept and (size < fewest or information(summed(joint, labels)) < needed):
            break
        kept.append(labels)
    return kept


def sequential(
    joint: Floats, labels: Ints, beta: float, progress: Callable[[float], None] = lambda done: None
) -> Ints:
    """Take each row out and put it back where that costs least, until none moves."""
    labels = labels.copy()
    for sweep in range(_MOST_SWEEPS):
        clusters = np.asfortranarray(summed(joint, labels))  # `merge_costs` picks columns
        sizes, before = np.bincount(labels), labels.copy()
        for index, row in enumerate(joint):
            if sizes[old := labels[index]] > 1:
                clusters[old] = np.maximum(clusters[old] - row, 0)
                labels[index] = new = merge_costs(row, clusters, beta).argmin()
                clusters[new] += row
                sizes[old] -= 1
                sizes[new] += 1
        progress((sweep + 1) / _MOST_SWEEPS)
        if np.array_equal(labels, before):
            break
    return labels


def summed(joint: Floats, labels: Ints) -> Floats:
    """Rows p(c, y) for the labels from 0 to the highest."""
    members = csr_array((np.ones(len(labels), joint.dtype), (labels, np.arange(len(labels)))))
    clusters: Floats = members @ joint
    return clusters


def _mixing(first: Floats, second: Floats) -> Floats:
    """What the sum of p·ln p gains when two masses become one."""
    both = first + second
    gain: Floats = both * np.log(both + _TINY) - second * np.log(second + _TINY)
    gain -= first * np.log(first + _TINY)
    return gain


def _cost(rows: Floats, beta: float) -> Floats:
    """Each cluster's part of H(Y|C) + H(C)/β."""
    mass = rows.sum(axis=-1)
    cost: Floats = _entropy_mass(rows) - mass * np.log(mass + _TINY) / beta
    return cost


def _entropy_mass(rows: Floats) -> Floats:
    """p(c)·H(Y|c)."""
    mass = rows.sum(axis=-1)
    entropy: Floats = mass * np.log(mass + _TINY) - np.vecdot(rows, np.log(rows + _TINY))
    return entropy
