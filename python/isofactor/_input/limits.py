"""How large an input may be. Readers ask before they load it."""

from .._util.runtime import require_memory

MOST_VALUES = 2_000_000_000
MOST_TEXT_BYTES = 2_000_000_000
# The values as read, and the float32 copy that a fit may need.
_BYTES_PER_VALUE = 4
# The text, its lines, and its numbers as rows and as one array.
_COPIES_OF_TEXT = 4


def check_values(count: int, itemsize: int, advice: str = "Use fewer samples or features.") -> None:
    if count > MOST_VALUES:
        raise ValueError(f"it holds {count:,} values, and the limit is {MOST_VALUES:,}. {advice}")
    require_memory(count * (itemsize + _BYTES_PER_VALUE), "it", advice)


def check_text(size: int) -> None:
    advice = "Save it as .npy or .h5ad, or use fewer rows."
    if size > MOST_TEXT_BYTES:
        limit = f"{MOST_TEXT_BYTES / 1e9:g} GB"
        raise ValueError(f"it holds more than {limit} of text, which is the limit. {advice}")
    require_memory(size * _COPIES_OF_TEXT, "it", advice)
