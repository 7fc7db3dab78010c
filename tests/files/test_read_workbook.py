"""Formulas, hidden sheets and typed cells."""

import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from isofactor._input.options import ReadOptions
from isofactor._io.formats import read_samples

TABLE = pd.DataFrame(np.random.default_rng(0).random((12, 3)).round(3), columns=list("abc"))
FORMULAS = [f"=A{row + 2}*2" for row in range(12)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def save_with_results(path, results):
    """As Excel saves it: each formula has its result, and nothing asks for a recalculation."""
    with pd.ExcelWriter(draft := path.with_stem("draft"), engine="xlsxwriter") as writer:
        TABLE.assign(d=0).to_excel(writer, index=False)
        for row, (formula, result) in enumerate(zip(FORMULAS, results, strict=True)):
            writer.sheets["Sheet1"].write_formula(row + 1, 3, formula, None, result)
    with ZipFile(draft) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(b' fullCalcOnLoad="1"', b"", source.read(name)))
    return path


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_uncalculated_formulas_are_not_zeros(path, engine):
    TABLE.assign(d=FORMULAS).to_excel(path, index=False, engine=engine)
    samples = read_samples(path)
    np.testing.assert_array_equal(samples.values, TABLE)
    assert "never to have been calculated" in samples.notices[0]
    TABLE.assign(d=[*TABLE.a[:11], FORMULAS[11]]).to_excel(path, index=False, engine=engine)
    with pytest.raises(ValueError, match=r'line 13, column "d": "=A13\*2".* formulas'):
        read_samples(path)


def test_a_formula_gives_its_saved_result(path):
    results = [0, *(2 * TABLE.a[1:])]
    samples = read_samples(save_with_results(path, results))
    np.testing.assert_array_equal(samples.values, TABLE.assign(d=results))
    assert samples.notices == []


def test_results_that_are_all_zero_are_kept_with_a_notice(path):
    samples = read_samples(save_with_results(path, [0] * 12))
    np.testing.assert_array_equal(samples.values, TABLE.assign(d=0))
    assert "formulas" in samples.notices[0]


def test_a_formula_that_failed_is_a_gap(path):
    save_with_results(path, [*TABLE.a[:11], "#DIV/0!"])
    with pytest.raises(ValueError, match=r'line 13, column "d": .*missing="fill"'):
        read_samples(path)
    values = read_samples(path, ReadOptions(allows_gaps=True)).values
    np.testing.assert_array_equal(values, TABLE.assign(d=[*TABLE.a[:11], np.nan]))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(path, state):
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        TABLE.to_excel(writer, sheet_name="data", index=False)
        (-TABLE).to_excel(writer, sheet_name="lookup", index=False)
        writer.sheets["lookup"].sheet_state = state
    np.testing.assert_array_equal(read_samples(path).values, TABLE)
    np.testing.assert_array_equal(read_samples(path, ReadOptions(key="lookup")).values, -TABLE)


def test_decimal_concerns_only_numbers_that_are_text(path):
    (TABLE + 1).assign(d=["1,250", "2,500"] * 6).to_excel(path, index=False)
    values = read_samples(path, ReadOptions(decimal=",")).values
    np.testing.assert_allclose(values, (TABLE + 1).assign(d=[1.25, 2.5] * 6))


def test_an_id_keeps_the_zeros_that_its_format_shows(path):
    codes = [713, 5, 88, 20417, 31, 402, 9, 77, 1500, 64, 230, 12]
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        TABLE.assign(code=codes).to_excel(writer, index=False)
        for cell in writer.sheets["Sheet1"]["D"]:
            cell.number_format = "00000"
    samples = read_samples(path)
    np.testing.assert_array_equal(samples.values, TABLE)
    assert samples.ids == [f"{code:05}" for code in codes]
