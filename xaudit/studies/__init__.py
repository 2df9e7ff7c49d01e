"""The presets: short configs that ship with xaudit."""

from pathlib import Path

from xaudit.bench.errors import InputError, unknown


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}


def preset(name: str) -> Path:
    """The config file of a preset, to pass to `xaudit.run`."""
    if name not in presets():
        raise InputError(unknown("preset", name, presets()))
    return presets()[name]


def summary(path: Path) -> str:
    """The comment on a preset's first line."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
