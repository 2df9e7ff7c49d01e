"""Images in a folder, with masks in another."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

import pandas as pd
from PIL import Image, ImageDraw

from xaudit.bench.errors import InputError, blaming, some, unknown
from xaudit.bench.modalities.image import Images
from xaudit.bench.parameters import Count, ExistingPath
from xaudit.bench.registry import dataset
from xaudit.bench.sources import Batch, Dataset, Preprocess, Workspace
from xaudit.datasets.image_files import SUFFIXES, depth_of, read_image, read_mask
from xaudit.datasets.image_manifest import Box, Listing, read_manifest
from xaudit.datasets.masks import lung_first
from xaudit.datasets.pictures import Picture, batch_of
from xaudit.datasets.selection import limited


@dataset()
def image_folder(
    workspace: Workspace,
    *,
    root: ExistingPath,
    masks: ExistingPath | dict[str, ExistingPath] | None = None,
    manifest: ExistingPath | None = None,
    patients: str | None = None,
    truth: str | None = None,
    limit: Count | None = None,
) -> Dataset:
    """Images in class folders, in one folder or in a CSV `manifest`, with optional masks."""
    regions = {"mask": masks} if isinstance(masks, Path) else masks or {}
    files = image_files(root, but=regions.values())
    if root in regions.values():
        files = [file for file in files if not Path(file).stem.endswith("_mask")]
    if not files:
        raise InputError(f"{root} holds no images")
    samples, boxes = (
        read_manifest(manifest, root, files) if manifest else Listing(_table(files), {})
    )
    if "label" not in samples:
        samples = samples.assign(label=_folder_labels(samples["sample"]))
    if patients:
        samples = samples.assign(group=_patients(samples["sample"], patients))
    labels = sorted(samples["label"].dropna().unique())
    mask_files = {name: _match_masks(files, root, regions[name]) for name in lung_first(regions)}
    if truth and truth not in (known := [*regions, *["box"] * bool(boxes)]):
        raise InputError(f"truth: {unknown('region', truth, known)}")
    samples = limited(samples, limit, workspace.seed).reset_index(drop=True)
    depth = cache(lambda: depth_of([root / file for file in files]))

    def picture(sample: str) -> Picture:
        image = read_image(root / sample, depth)
        drawn = {
            region: read_mask(paths[sample], root / sample, image.size) if sample in paths else None
            for region, paths in mask_files.items()
        }
        if boxes:
            drawn["box"] = _draw_boxes(boxes[sample], image.size) if sample in boxes else None
        return Picture(root / sample, image, drawn)

    def read(rows: Sequence[int], preprocess: Preprocess) -> Batch:
        return batch_of([picture(samples["sample"][row]) for row in rows], preprocess, truth)

    return Dataset(Images(), samples, read, labels)


def image_files(folder: Path, but: Collection[Path] = ()) -> list[str]:
    """Sorted paths under `folder`, without hidden files and the litter of archives."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [
            f for f in folders if _visible(f) and (here / f).resolve() not in {*but, *above}
        ]
        images = (
            name for name in names if _visible(name) and Path(name).suffix.lower() in SUFFIXES
        )
        found += [(here / name).relative_to(folder).as_posix() for name in images]
    return sorted(found)


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _table(files: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"sample": files})


def _folder_labels(samples: pd.Series) -> list[str | None]:
    return [sample.split("/")[0] if "/" in sample else None for sample in samples]


def _patients(samples: pd.Series, pattern: str) -> list[str]:
    with blaming("patients", re.error):
        matches = {sample: re.match(pattern, PurePosixPath(sample).name) for sample in samples}
        if strangers := [sample for sample, match in matches.items() if not match]:
            raise InputError(f"'{pattern}' does not match the start of {some(strangers)}")
    return [match[0] for match in matches.values() if match]


def _match_masks(images: list[str], root: Path, folder: Path) -> dict[str, Path]:
    """Pair by the path without its suffix, or in a flat folder by a name that one image has."""
    masks = defaultdict(list)
    for file in sorted(set(image_files(folder)) - set(images if folder == root else ())):
        stem = str(PurePosixPath(file).with_suffix(""))
        for key in {stem, stem.removesuffix("_mask")}:
            masks[key].append(file)
    names = Counter(PurePosixPath(image).stem for image in images)
    matched = {}
    for image in images:
        path = PurePosixPath(image)
        found = masks[str(path.with_suffix(""))] or masks[image]
        found = found or (masks[path.stem] if names[path.stem] == 1 else [])
        found = [image] if image in found else found
        if len(found) > 1:
            raise InputError(f"{folder} has several masks for {image}: {some(found)}")
        if found:
            matched[image] = folder / found[0]
    if not matched:
        example = PurePosixPath(images[0]).with_suffix(".png")
        raise InputError(f"no mask in {folder} matches an image; the first would be {example}")
    return matched


def _draw_boxes(boxes: list[Box], size: tuple[int, int]) -> Image.Image:
    mask = Image.new("L", size)
    for x0, y0, x1, y1 in boxes:
        ImageDraw.Draw(mask).rectangle((x0, y0, max(x0, x1 - 1), max(y0, y1 - 1)), fill=255)
    return mask
