"""Training curves, and the confusion matrix and ROC curve on the test set."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import confusion_matrix, roc_curve

from xaudit.reports.plots import style

if TYPE_CHECKING:
    from xaudit.reports.training import Training


def draw_training(training: "Training", folder: Path) -> None:
    with style.house_style():
        style.save(_curves(training), folder / "training.png")
        if len(training.predictions):
            classes = training.model["classes"]
            style.save(_confusion(training.predictions, classes), folder / "confusion.png")
            style.save(_roc(training.predictions, classes), folder / "roc.png")


def _curves(training: "Training") -> Figure:
    history = training.history
    names = [name for name in ("loss", "accuracy", "auc", "dice") if name in history]
    figure, axes = style.panels(1 + len(names), 4, (2.7, 2.4))
    colours = dict(zip(history["augmentation"].unique(), style.colours(), strict=False))
    for ax, name in zip(axes, ["training_loss", *names], strict=True):
        for (augmentation, fold), part in history.groupby(["augmentation", "fold"], sort=False):
            label = augmentation if fold == 0 and ax is axes[0] else None
            ax.plot(part["epoch"], part[name], color=colours[augmentation], label=label)
        best = training.validation
        ax.scatter(best["epoch"], best[name], c=list(best["augmentation"].map(colours)), zorder=3)
        title = "training loss" if name == "training_loss" else f"validation {name}"
        ax.set(xlabel="epoch (a dot marks the one kept)", title=title)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=6)
    return figure


def _confusion(predictions: pd.DataFrame, classes: list[str]) -> Figure:
    parts, side = predictions.groupby("augmentation", sort=False), 2.2 + 0.3 * min(len(classes), 25)
    figure, axes = style.panels(len(parts), 3, (side, side - 0.3))
    for ax, (name, part) in zip(axes, parts, strict=True):
        counts = confusion_matrix(part["label"], part["prediction"], labels=classes)
        table = pd.DataFrame(counts, classes, classes)
        sns.heatmap(table, annot=len(classes) <= 25, fmt="d", cmap="Blues", cbar=False, ax=ax)
        ax.set(title=name, xlabel="predicted", ylabel="label")
    return figure


def _roc(predictions: pd.DataFrame, classes: list[str]) -> Figure:
    judged = classes[1:] if len(classes) == 2 else classes[:12]
    figure, axes = style.panels(len(judged), 4, (3.2, 3))
    for ax, positive in zip(axes, judged, strict=True):
        parts = predictions.groupby("augmentation", sort=False)
        for (name, part), colour in zip(parts, style.colours(), strict=False):
            if (hits := part["label"] == positive).nunique() == 2:
                false, true, _ = roc_curve(hits, part[f"p({positive})"])
                ax.plot(false, true, color=colour, label=name)
        ax.axline((0, 0), slope=1, color="0.75", linestyle=":", label="chance")
        ax.set(title=positive, xlabel="1 − specificity", ylabel="recall")
        ax.legend(loc="lower right")
    return figure
