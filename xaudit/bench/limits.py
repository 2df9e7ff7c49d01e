"""The largest input that is taken. Each lies far above real use, and is checked before loading."""

from xaudit.bench.errors import InputError

PIXELS = 150_000_000  # of an image file
SIDE = 4096  # of a model's input
FILE_BYTES = 2**31  # of an image, or of a table or texts once unpacked
ROWS = 10_000_000
COLUMNS = 20_000
CELLS_OF_A_TABLE = 500_000_000
CHARACTERS = 200_000  # of one text
COUNT = 10_000_000  # of any setting that counts, such as masks or steps
CONFIG_BYTES = 2**20
CONFIG_VALUES = 200_000  # with its aliases spelt out
ENTRIES = 2000  # of one list, with its sweeps spelt out
CELLS = 100_000  # datasets × models × explainers × metrics
SCORES = 500_000_000  # cells × samples × targets


def within(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"it has {amount:,} {what}, and the limit is {limit:,}")
