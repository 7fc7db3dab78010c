"""What the names of columns say, and names from a header of several rows."""

import re
from collections import Counter
from collections.abc import Sequence

# Genes are called "hid", "BID" and "Id2", so "id" counts only as a word of its own.
ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-]\D+|index|idx|name|barcode|no\.?|nr\.?|#|unnamed: \d+"
    r"|(sample|cell|patient|subject|row)[ _.-]?(id|name|no\.?|nr\.?|number)?)|.*[a-z]I[dD]"
)
LABEL_NAME = re.compile(rf"{ID_NAME.pattern}|(?i:label|class|cluster|batch|trial|group|target)")
# Over the first column of a transposed table, where genes and wavelengths may be numbers.
FEATURE_NAME = re.compile(r"gene|entrez|feature|probe|transcript|protein|wave|m/?z", re.I)


def joined_names(rows: Sequence[Sequence[str]]) -> list[str]:
    """The last row's, with the rows above wherever a name alone would not tell its column."""
    counts = Counter(rows[-1])
    # A row that says the same of every column, such as the program's name, may differ next time.
    telling = [row for row in rows if len(set(row[1:])) > 1] or rows
    return [
        name if name and counts[name] == 1 else " ".join(filter(None, dict.fromkeys(parts)))
        for name, *parts in zip(rows[-1], *telling, strict=True)
    ]
