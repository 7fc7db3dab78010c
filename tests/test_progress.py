import io
import sys

import pytest

from isofactor._util import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_only_a_terminal_gets_carriage_returns(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream())
    with progress.tqdm(total=3, desc="Reading", **progress.bar_style(True, stays=True)) as bar:
        bar.update(3)
    written = sys.stderr.getvalue()
    assert "3/3" in written
    assert ("\r" in written) == (stream is Terminal)


def test_a_short_task_writes_nothing_to_a_log(capsys):
    with progress.progress_line(True) as announce:
        announce("neighbours")
    assert capsys.readouterr().err == ""
