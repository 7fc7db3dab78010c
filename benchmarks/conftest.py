from pathlib import Path

import pytest

_TABLES = pytest.StashKey[dict]()


def pytest_addoption(parser):
    parser.addoption(
        "--real-data",
        type=Path,
        default=Path(__file__).parents[2] / "shared" / "data",
        help="the folder of third-party data sets that docs/accuracy.md lists",
    )


@pytest.fixture(scope="session")
def add_row(pytestconfig):
    """add_row(title, row) puts a row in a Markdown table that is printed when the run ends."""
    tables = pytestconfig.stash.setdefault(_TABLES, {})
    return lambda title, row: tables.setdefault(title, []).append(row)


def pytest_terminal_summary(terminalreporter, config):
    for title, rows in config.stash.get(_TABLES, {}).items():
        columns = list(dict.fromkeys(column for row in rows for column in row))
        terminalreporter.section(title)
        lines = [
            columns,
            ["---"] * len(columns),
            *([row.get(c, "") for c in columns] for row in rows),
        ]
        for cells in lines:
            terminalreporter.line("| " + " | ".join(map(str, cells)) + " |")
