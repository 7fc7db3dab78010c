import io
import re
import sys

import pytest

import isofactor as iso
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


def test_a_long_fit_says_how_many_rounds_it_may_take(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "bar_style", lambda show: {"mininterval": 0})
    iso.Disentangler(2, verbose=True).fit(iso.datasets.make_swiss_roll(1000)[0])
    rounds = re.findall(r"round (\d+) of at most (\d+): \w", sys.stderr.getvalue())
    (done, totals) = (list(map(int, own)) for own in zip(*rounds, strict=True))
    assert done == sorted(done)
    assert 1 == done[0] < done[-1] < min(totals)
