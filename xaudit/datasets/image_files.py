"""Images and masks as people save them, decoded to upright 8-bit pictures."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from xaudit.bench.errors import InputError, blaming

SUFFIXES = {
    ".bmp",
    ".gif",
    ".jfif",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_MOST_MASK_LABELS = 8


def read_image(path: Path) -> Image.Image:
    """Grey or RGB, with anything transparent as black."""
    image = ImageOps.exif_transpose(_decoded(path))
    if image.mode in _DEEP_MODES:
        with blaming(path):
            return _eight_bit(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def read_mask(path: Path, image_path: Path, size: tuple[int, int]) -> Image.Image:
    """A black and white picture of `size`, which is that of the upright image."""
    mask = ImageOps.exif_transpose(_decoded(path))
    if not _same_aspect(mask.size, size):
        # It may have been drawn on the stored pixels, by a tool that ignores EXIF.
        with Image.open(image_path) as image:
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        mask.getexif()[ExifTags.Base.Orientation] = orientation
        mask = ImageOps.exif_transpose(mask)
    if not _same_aspect(mask.size, size):
        raise InputError(
            f"{path}: the mask is {mask.width}×{mask.height}, but its image is "
            f"{size[0]}×{size[1]}, another aspect ratio"
        )
    inside = Image.fromarray(_inside(mask).astype(np.uint8) * 255)
    return inside.resize(size, Image.Resampling.BILINEAR)


def _decoded(path: Path) -> Image.Image:
    # Given a path, Pillow maps an uncompressed TIFF into memory and garbles a rotated one.
    with blaming(f"cannot read the image {path}", Exception):
        try:
            image = Image.open(BytesIO(path.read_bytes()))
        except UnidentifiedImageError as error:
            raise InputError("it is empty, damaged or not an image") from error
        image.load()
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise InputError("it holds several frames, and images must be 2-D")
        return image


def _eight_bit(values: np.ndarray) -> Image.Image:
    """Scale by the depth that the values use: scanners put 10 to 14 bits in 16-bit files."""
    if not np.isfinite(values).all() or values.min() < 0 or values.max() >= 2**16:
        raise InputError("its values must lie between 0 and 65,535")
    if values.dtype.kind == "f" and values.max() <= 1:
        full = 1
    elif not (values % 257).any():  # eight bits, spread over sixteen
        full = 2**16 - 1
    else:
        full = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if values.max() < 2**bits)
    return Image.fromarray((values * (255 / full)).round().clip(0, 255).astype(np.uint8))


def _inside(mask: Image.Image) -> np.ndarray:
    if mask.mode in (*_DEEP_MODES, "L"):
        values = np.asarray(mask)
    else:
        pixels = np.asarray(mask.convert("RGBA"))
        colour, opacity = pixels[..., :3].max(2), pixels[..., 3]
        drawn_in_alpha = opacity.min() < opacity.max()
        values = opacity if drawn_in_alpha else colour
        if mask.mode == "P" and values.all():  # labels, under a palette that has no black
            values = np.asarray(mask)
    # A few values are labels, of which 0 is outside. Many are a soft or lossy edge.
    is_label_map = len(np.unique(values)) <= _MOST_MASK_LABELS
    return values > (0 if is_label_map else values.max() / 2)


def _same_aspect(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """To within the rounding of the smaller one."""
    (width, height), (other_width, other_height) = sorted([first, second])
    return abs(width * other_height - height * other_width) <= max(other_width, other_height)
