"""Read a delimited table as people and spreadsheets write it.

Bytes become lines, lines become records, the first records give the layout, and the layout turns
the rest into samples. Every record keeps its line number for messages, which pandas would lose.
"""

from pathlib import Path

from ..samples import Samples, reading_progress
from .columns import collect_samples
from .layout import find_layout
from .lines import read_lines
from .records import find_delimiter, split_records

__all__ = ["read_table"]


def read_table(path: Path, *, progress: bool = False) -> Samples:
    notices: list[str] = []
    lines = read_lines(path, notices)
    delimiter = find_delimiter(lines)
    layout = find_layout(lines, delimiter, notices)
    records = split_records(lines, delimiter, start=layout.first_line)
    with reading_progress(records, len(lines), "rows", progress) as bar:
        return collect_samples(bar, layout, notices)
