"""Any table in any dialect reads back equal, and a mutated one is read right or refused."""

import re

import numpy as np
import pytest
from made_tables import make_table

from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

SEEDS = [range(start, start + 40) for start in range(0, 160, 40)]


def assert_is_table(samples, table, seed):
    np.testing.assert_array_equal(samples.values, table.values, f"seed {seed}")
    assert samples.feature_names == table.names, seed
    assert samples.ids == (table.ids or [str(row) for row in range(len(table.values))]), seed


@pytest.mark.parametrize("seeds", SEEDS)
def test_a_table_reads_back_equal(tmp_path, seeds):
    for seed in seeds:
        table = make_table(seed)
        assert_is_table(read_samples(table.save(tmp_path / "t.csv")), table, seed)


def test_stating_the_dialect_changes_nothing(tmp_path):
    for seed in SEEDS[0]:
        table = make_table(seed)
        header = len(table.above) + 1 if table.names else False
        stated = {name: getattr(table, name) for name in ("delimiter", "decimal")}
        options = ReadOptions(encoding=table.encoding.removesuffix("-sig"), header=header, **stated)
        assert_is_table(read_samples(table.save(tmp_path / "t.csv"), options), table, seed)


def mutated(table, rng):
    """The table's lines, with a slip in one row."""
    row = int(rng.integers(3, len(table.rows) - 1))
    cells = table.rows[row]
    cells[-1] = cells[-1] or "ok"  # A cell that moves into an empty note makes a sound table.
    at = bool(table.ids) + int(rng.integers(table.values.shape[1]))
    slip = rng.choice(["lost", "doubled", "empty", "word", "mark", "quote", "joined", "blank"])
    if slip in ("lost", "doubled"):
        cells[at : at + 1] = [cells[at]] * (0 if slip == "lost" else 2)
    elif slip in ("empty", "word"):
        cells[at] = "" if slip == "empty" else "low"
    elif slip == "mark":
        cells[at] = cells[at].translate(str.maketrans(".,", ",."))
    lines = table.lines()
    if slip == "quote":
        lines[row] += ' "' if table.delimiter != " " else '"'
    elif slip == "joined":
        lines[row : row + 2] = [lines[row] + table.delimiter + lines[row + 1]]
    elif slip == "blank":
        lines.insert(row, table.delimiter * len(cells))
    return lines


@pytest.mark.parametrize("seeds", SEEDS)
def test_a_mutated_table_is_read_right_or_refused_with_its_line(tmp_path, seeds):
    for seed in seeds:
        table = make_table(seed)
        path = table.save(tmp_path / "t.csv", mutated(table, np.random.default_rng([1, seed])))
        try:
            samples = read_samples(path)
        except ValueError as error:
            refusal = str(error)
        else:
            assert_is_table(samples, table, seed)
            continue
        assert re.search(r"line \d+", refusal), (seed, refusal)
