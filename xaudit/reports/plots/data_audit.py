"""A dataset's class balance and mean images."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from xaudit.reports.plots import style

_MOST_BARS, _MOST_MEANS = 30, 6


def draw_data_audit(
    balance: pd.DataFrame, means: Mapping[tuple[str, str], np.ndarray], folder: Path
) -> None:
    commonest = balance.groupby("label")["images"].sum().nlargest(_MOST_BARS).index
    with style.house_style():
        style.save(_balance(balance[balance["label"].isin(commonest)]), folder / "balance.png")
        style.save(_means(means, sorted(commonest[:_MOST_MEANS])), folder / "mean_images.png")


def _balance(balance: pd.DataFrame) -> Figure:
    size = 4, 0.8 + 0.2 * len(balance)
    figure, (ax,) = style.panels(1, 1, size, style.room_for(balance["label"]))
    palette = dict(zip(balance["split"].unique(), style.colours(), strict=False))
    sns.barplot(balance, x="images", y="label", hue="split", palette=palette, ax=ax)
    for bars in ax.containers:
        ax.bar_label(bars, fmt="{:,.0f}", padding=2)  # type: ignore[arg-type]
    ax.set(ylabel=None, title="Images of each class")
    ax.margins(x=0.2)
    sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5), title=None)
    return figure


def _means(means: Mapping[tuple[str, str], np.ndarray], labels: list[str]) -> Figure:
    """A row for each split: each class's mean, and the others' differences from the first."""
    splits, across = list(dict.fromkeys(split for split, _ in means)), 2 * len(labels) - 1
    figure, axes = style.panels(across * len(splits), across, (2, 2.05), margin=0.8)
    differences = {}
    for at, split in enumerate(splits):
        row = axes[at * across : (at + 1) * across]
        for ax in row:
            ax.set_axis_off()
        for number, label in enumerate(labels):
            if (mean := means.get((split, label))) is not None:
                row[number].imshow(mean, "gray", vmin=0, vmax=1)
                row[number].set_title(f"{split}: {label}")
                if number and (first := means.get((split, labels[0]))) is not None:
                    (ax := row[len(labels) + number - 1]).set_title(f"{label} − {labels[0]}")
                    differences[ax] = mean - first
    if differences:
        reach = max(np.abs(each).max() for each in differences.values()) or 1
        for ax, values in differences.items():
            shown = ax.imshow(values, "RdBu_r", vmin=-reach, vmax=reach)
        figure.colorbar(shown, ax=axes, shrink=0.7, label="brightness, of 1")
    return figure
