"""TreeSHAP for scikit-learn's trees, for all rows and many leaves at once.

A leaf is reached with a product of one factor for each column on its path: whether the row passes
that column's tests if the column is known, and else the share of training rows that do. The
Shapley value of such a product is an integral of a polynomial, which quadrature gives exactly.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

_VALUES_AT_ONCE = 2**19
# For each column on a path: the bounds of its tests, whether NaN passes, and the share that does.
Path = dict[int, tuple[Any, ...]]


def scikit_tree_shap(model: Any) -> Callable[[Any], Tensor] | None:
    if (trees := _weighted_trees(model)) is None:
        return None

    @cache
    def leaves_by_depth() -> list[tuple[Tensor, ...]]:
        groups = defaultdict(list)
        for tree, weights in trees:
            values = tree.value[:, 0] @ weights
            for node, path in _leaves(tree):
                groups[len(path)].append((list(path), list(path.values()), values[node]))
        groups.pop(0, None)
        return [
            tuple(torch.tensor(np.array(part)) for part in zip(*each, strict=True))
            for each in groups.values()
        ]

    def contributions(rows: Any) -> Tensor:
        dense = rows.toarray() if hasattr(rows, "toarray") else rows
        inputs = torch.tensor(np.asarray(dense, np.float32)).double()  # as the trees compare them
        total = inputs.new_zeros(len(inputs), trees[0][1].shape[1], inputs.shape[1])
        for columns, tests, values in leaves_by_depth():
            step = max(1, _VALUES_AT_ONCE // (len(inputs) * columns.shape[1]))
            for own, test, value in zip(
                columns.split(step), tests.split(step), values.split(step), strict=True
            ):
                shares = _shapley(inputs[:, own], *test.unbind(2))
                total.index_add_(
                    2, own.flatten(), (shares[:, None] * value.T[..., None]).flatten(2)
                )
        return total

    return contributions


def _shapley(inputs: Tensor, low: Tensor, high: Tensor, gaps_pass: Tensor, cover: Tensor) -> Tensor:
    """B×leaves×depth: each column's share of the chance to reach each leaf."""
    passes = torch.where(inputs.isnan(), gaps_pass.bool(), (low < inputs) & (inputs <= high))
    gain, integral = passes.double() - cover, torch.zeros_like(inputs)
    for node, weight in zip(
        *np.polynomial.legendre.leggauss((inputs.shape[2] + 1) // 2), strict=True
    ):
        factors = cover + (node + 1) / 2 * gain
        integral += weight / 2 * factors.prod(2, keepdim=True) / factors
    return gain * integral


def _leaves(tree: Any) -> Iterator[tuple[int, Path]]:
    lefts, rights, weights = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    columns, cuts, gaps_go_left = tree.feature, tree.threshold, tree.missing_go_to_left
    waiting: list[tuple[int, Path]] = [(0, {})]
    while waiting:
        node, path = waiting.pop()
        if lefts[node] < 0:
            yield node, path
            continue
        low, high, gaps, cover = path.get(columns[node], (-np.inf, np.inf, True, 1.0))
        for child, bounds, side in (
            (lefts[node], (low, min(high, cuts[node])), True),
            (rights[node], (max(low, cuts[node]), high), False),
        ):
            tests = (
                *bounds,
                gaps and gaps_go_left[node] == side,
                cover * weights[child] / weights[node],
            )
            waiting.append((child, path | {columns[node]: tests}))


def _weighted_trees(model: Any) -> list[tuple[Any, np.ndarray]] | None:
    """Each tree, with the matrix that takes its leaves' values to the model's outputs."""
    kind = type(model).__name__.removesuffix("Classifier").removesuffix("Regressor")
    if kind == "GradientBoosting" and model.init in (None, "zero"):
        outputs = model.learning_rate * np.eye(model.estimators_.shape[1])
        return [
            (each.tree_, outputs[[at]])
            for stage in model.estimators_
            for at, each in enumerate(stage)
        ]
    if (
        kind not in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
        or model.n_outputs_ > 1
    ):
        return None
    members = getattr(model, "estimators_", [model])
    count = len(getattr(model, "classes_", [0]))
    return [(each.tree_, np.eye(count)[:, int(count == 2) :] / len(members)) for each in members]
