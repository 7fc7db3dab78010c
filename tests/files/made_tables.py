"""Random tables in random dialects, written by the standard library's CSV writer."""

import csv
import io
from dataclasses import dataclass

import numpy as np

NAMES = ["mass", "Größe", "T (°C)", "flow, in", 'pipe 5"', "a;b", "µ", "x_1", "CD4+", "rate #2"]
NOTES = ["ok", "late, see log", 'the "good" one', "two\nlines", "a;b", "5 mm off", "", "n/a"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-2, 5, shape[1]),
    "counts": lambda rng, shape: rng.poisson(rng.choice([3, 30, 3000]), shape),
    "walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "spectra": lambda rng, shape: rng.random(shape).cumsum(axis=1),
    "tiny": lambda rng, shape: rng.random(shape) * 1e-9,
}


@dataclass
class Table:
    rows: list[list[str]]  # The header, if there is one, and the samples.
    values: np.ndarray
    names: list[str] | None
    ids: list[str] | None
    delimiter: str
    decimal: str
    encoding: str
    above: list[str]
    quoting: int
    newline: str

    def lines(self):
        """One for each of `rows`, though a quoted cell may hold a line break."""
        return [self._line(row) for row in self.rows]

    def _line(self, row):
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, quoting=self.quoting).writerow(row)
        return text.getvalue().removesuffix("\r\n")

    def save(self, path, lines=None):
        text = self.newline.join([*self.above, *(lines or self.lines()), ""])
        path.write_bytes(text.encode(self.encoding))
        return path


def make_table(seed):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    n, width = pick([12, 40, 250]), pick([2, 3, 5, 14])
    kind, delimiter, decimal = pick(list(KINDS)), pick(",;\t| "), pick("..,")
    form = {"counts": "{:.0f}", "tiny": "{:.6e}"}.get(kind) or pick(["{:.2f}", "{:.5f}", "{!r}"])
    if kind == "normal" and rng.random() < 0.2:
        form = "{:,.2f}"
    cells = [[form.format(float(x)) for x in row] for row in KINDS[kind](rng, (n, width))]
    values = np.array([[float(cell.replace(",", "")) for cell in row] for row in cells])
    marks = str.maketrans(".,", ",." if decimal == "," else ".,")
    rows = [[cell.translate(marks) for cell in row] for row in cells]

    names = [*rng.permutation(NAMES).tolist(), *"wxyz"][:width] if rng.random() < 0.8 else None
    header, ids = list(names or ()), None
    if rng.random() < 0.5:
        stem = pick(["s", "Zoë ", "A-", "plate 1, well "])
        ids = [f"{stem}{row}" for row in rng.permutation(n)]
        rows = [[name, *row] for name, row in zip(ids, rows, strict=True)]
        header = pick([["id"], ["animal"], [""], []]) + header
    if rng.random() < 0.3:
        notes = NOTES[:6] if delimiter == " " else NOTES
        rows = [[*row, pick(notes)] for row in rows]
        header.append("notes")
    above = pick(
        [
            [],
            [],
            ["Results"],
            ["# Run 12, day 3", ""],
            ["Exported from the plate reader on 2024-05-01", ""],
        ]
    )
    quoting = pick([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    rows = [header] * bool(names) + rows
    newline = pick(["\n", "\r\n", "\r"])
    return Table(
        rows, values, names, ids, delimiter, decimal, pick(ENCODINGS), above, quoting, newline
    )
