"""A figure of overlays from a folder of maps."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from xaudit.reports.plots import style


def draw_sheet(index: pd.DataFrame, folder: Path, caption: Callable[[Any], str]) -> Figure:
    """A row for each image and class of the index, and a column for each explainer."""
    rows = index.groupby(["image", "target"], sort=False)
    across = 1 + index["explainer"].nunique()
    figure, axes = style.panels(across * len(rows), across, (1.75, 1.75), margin=0.6)
    for number, (_, maps) in enumerate(rows):
        first, row = maps.iloc[0], axes[number * across : (number + 1) * across]
        for ax, file, title in zip(
            row, [first["input"], *maps["overlay"]], ["", *maps["explainer"]], strict=True
        ):
            if file:
                with Image.open(folder / file) as picture:
                    ax.imshow(picture)
            ax.set(xticks=[], yticks=[], title=title.split(" ")[0] * (number == 0), frame_on=False)
        row[0].set_ylabel(caption(first), size="small")
    figure.supxlabel(
        "Red is positive, and blue negative; in a one-signed map, above and below its median.",
        size="small",
    )
    return figure
