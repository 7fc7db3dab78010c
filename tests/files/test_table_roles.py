"""Which rows of a table are samples, and which columns are measurements."""

import numpy as np
import pandas as pd
import pytest

import isofactor as iso

rng = np.random.default_rng
RATES = pd.DataFrame(rng(0).random((40, 3)).round(3), columns=list("abc"))
NAMED = RATES.rename(index="s{}".format)
BODY = RATES.to_csv(index=False, header=False)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    ("names", "mean_count"),
    [
        (range(4000, 3880, -10), None),
        (np.linspace(3999.64, 650.2, 30).round(2), None),
        ([2019, 2020], None),
        ([7157, 672, 1956, 348], None),
        (range(2015, 2020), 2000),
        (range(4), 30),
        (range(4), 2),
        (range(2), 30),
        (range(1, 4), 30),
    ],
    ids=str,
)
def test_a_header_of_numbers_is_no_sample(read, names, mean_count, index):
    shape = 40, len(names)
    values = rng(0).poisson(mean_count, shape) if mean_count else rng(0).random(shape).round(3)
    samples = read(pd.DataFrame(values, columns=names).to_csv(index=index))
    np.testing.assert_array_equal(samples.values, values)
    assert samples.feature_names == list(map(str, names))
    assert "give header=False" in samples.notices[0]


def test_a_first_row_that_may_be_names_is_kept_and_noticed(read):
    table = pd.DataFrame(50 * rng(0).random((40, 5)), columns=[0.1, 1, 10, 100, 1000])
    samples = read(table)
    assert (len(samples.values), "give header=1" in samples.notices[0]) == (41, True)
    np.testing.assert_array_equal(read(table, header=1).values, table)


@pytest.mark.parametrize(
    "units", ["mm,kg,s", "°C,%,hPa", "-,-,-", "V,,V", "metres,km/h,degrees", "[a.u.],(n),1"]
)
def test_a_row_of_units_leaves_the_names(read, units):
    samples = read(f"length,mass,time\n{units}\n{BODY}")
    np.testing.assert_array_equal(samples.values, RATES)
    assert samples.feature_names == ["length", "mass", "time"]
    assert "line 2" in samples.notices[0]


@pytest.mark.parametrize(
    "summary",
    [
        NAMED.describe(),
        NAMED.agg(["median"]),
        NAMED.agg(["mean", "std"]).set_axis(["Mean", "SD"]),
        NAMED.agg(["std"]).set_axis(["Std. Dev."]),
        NAMED.agg(["mean"]).round(3).set_axis(["Mittelwert"]),
    ],
    ids=lambda summary: summary.index[0],
)
def test_a_named_summary_is_refused(read, summary):
    with pytest.raises(ValueError, match=f'line 42 is called "{summary.index[0]}"'):
        read(pd.concat([NAMED, summary]).to_csv())


@pytest.mark.parametrize("kind", ["sum", "mean", "median"])
def test_an_unnamed_summary_is_noticed(read, kind):
    (notice,) = read(pd.concat([RATES, RATES.agg([kind]).round(3)])).notices
    assert "summary of the rest, on line 42" in notice


@pytest.mark.parametrize("names", [["CA", "NY", "TX", "SD"], ["Ann", "Bo", "Cy", "Max"]])
def test_a_last_sample_may_be_called_like_a_summary(read, names):
    assert read(RATES[:4].set_axis(names).to_csv()).ids == names


@pytest.mark.parametrize("form", ["{:.1f}%", "{:.1f} %", "${:,.1f}", "{:.1f}°C", "{:.1f} mg/l"])
@pytest.mark.parametrize("numbers", [rng(1).integers(0, 4000, 40) / 2, 30 + np.arange(40) / 2])
def test_a_value_with_a_unit_is_a_measurement(read, form, numbers):
    samples = read(RATES.assign(d=list(map(form.format, numbers))))
    np.testing.assert_array_equal(samples.values, RATES.assign(d=numbers))
    assert 'without their units: column "d"' in samples.notices[0]


def test_mixed_units_are_refused(read):
    masses = [f"{x} {'kg' if row == 7 else 'g'}" for row, x in enumerate(RATES.a)]
    with pytest.raises(ValueError, match=r'line 9, column "mass": ".* kg" does not have the unit'):
        read(RATES.assign(mass=masses))


@pytest.mark.parametrize(
    "labels", [[f"{i % 12 + 1}{'ABCD'[i // 12]}" for i in range(40)], ["0.5 mM", "1 mM"] * 20]
)
def test_a_label_with_a_number_is_no_measurement(read, labels):
    np.testing.assert_array_equal(read(RATES.assign(d=labels)).values, RATES)


@pytest.mark.parametrize(
    ("column", "trait"),
    [
        (1001 + rng(0).permutation(40), "serial numbers"),
        (101 + np.arange(40), "clock"),
        (45292 + 7 * np.arange(40), "clock"),
        (np.arange(40) / 100, "clock"),
        (1.7e9 + 9 * rng(0).random(40).cumsum(), "clock"),
        (pd.date_range("2024-01-15", periods=40).strftime("%Y%m%d").astype(int), "clock"),
    ],
)
def test_clocks_and_serial_numbers_are_left_out_unless_asked_for(read, column, trait):
    table = RATES.assign(d=column)
    samples = read(table)
    np.testing.assert_array_equal(samples.values, RATES)
    assert trait in samples.notices[-1]
    assert 'To fit it, give aside="none"' in samples.notices[-1]
    np.testing.assert_array_equal(read(table, aside=["none"]).values, table)
    np.testing.assert_array_equal(read(table, features=list("abcd")).values, table)


@pytest.mark.parametrize(
    ("column", "trait"),
    [
        (np.arange(40) % 3, "label"),
        (rng(0).choice(90000, 40, replace=False), "IDs"),
        (45292 + rng(0).integers(0, 30, 40), "dates"),
        (np.linspace(0, 9, 40), "clock"),
    ],
)
def test_a_doubtful_column_is_fitted_with_a_notice(read, column, trait):
    samples = read(RATES.assign(d=column))
    np.testing.assert_array_equal(samples.values, RATES.assign(d=column))
    (notice,) = samples.notices
    assert trait in notice
    assert 'To leave it out, give aside="d"' in notice


def test_a_clock_with_a_unit_goes_aside_as_numbers(read):
    samples = read(RATES.assign(t=[f"{5 * row} s" for row in range(40)]))
    assert (samples.feature_names, samples.aside["t"].tolist()) == ([*"abc"], [*range(0, 200, 5)])


@pytest.mark.parametrize("values", [rng(0).poisson(2, (200, 9)), rng(0).integers(0, 2, (200, 9))])
def test_a_table_of_counts_needs_no_notice(read, values):
    assert read(pd.DataFrame(values).add_prefix("g")).notices == []


def test_stray_quotes_swallow_no_rows(read):
    notes = ["ok"] * 10 + ['"odd'] + ["ok"] * 20 + ['pipe 5"'] + ["ok"] * 8
    rows = [f"{row},{note}\n" for row, note in zip(BODY.split(), notes, strict=True)]
    samples = read("a,b,c,note\n" + "".join(rows))
    np.testing.assert_array_equal(samples.values, RATES)
    assert samples.aside["note"].tolist() == notes


def test_a_short_row_shifts_nothing(read):
    rows = [f"{row},2" for row in BODY.split()]
    rows[1] = rows[1].split(",", 1)[1]
    text = "\n".join(["a,b,c,batch", *rows])
    for form, allows_gaps in ((text, False), (text.replace(",", " "), True)):
        with pytest.raises(ValueError, match="line 3 has 3 cells"):
            read(form, allows_gaps=allows_gaps)
    assert (
        "short rows lack as gaps at the end, on line 3" in read(text, allows_gaps=True).notices[0]
    )


@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_one_decimal_comma_does_not_rescale_the_table(read, delimiter):
    text = (RATES + 1).to_csv(index=False, sep=delimiter, float_format="%.3f")
    with pytest.raises(ValueError, match=r'Give decimal="\." or decimal=","'):
        read(text.replace("1.637", "1,64"))
    with pytest.raises(ValueError, match='line 2, column "a": "1,64" does not fit'):
        read(text.replace("1.637", "1,64"), decimal=".")


@pytest.mark.parametrize("delimiter", [";", " "])
def test_a_long_table_may_turn_to_text_or_short_rows_late(read, delimiter):
    """pandas parses it in pieces of 4,096 rows, and types each alone."""
    values = rng(0).integers(1, 99, (8200, 130)) / 8
    rows = [delimiter.join(map(str, row)).replace(".", ",") for row in values.tolist()]
    values[8000, 0], rows[8000] = np.nan, "n/a" + rows[8000][rows[8000].index(delimiter) :]
    np.testing.assert_array_equal(read("\n".join(rows), allows_gaps=True).values, values)
    for slip in (rows[4096].rsplit(delimiter, 3)[0], rows[4096] + f"{delimiter}1" * 3):
        with pytest.raises(ValueError, match="line 4097 has"):
            read("\n".join([*rows[:4096], slip, *rows[4097:]]))


def test_parquet_columns_have_the_same_roles(tmp_path):
    NAMED.assign(frame=101 + np.arange(40), kind=pd.Categorical(["1", "2"] * 20)).to_parquet(
        tmp_path / "t.parquet"
    )
    with pytest.warns(UserWarning, match="Took the|Set aside|clock"):
        samples = iso.read(tmp_path / "t.parquet")
    np.testing.assert_array_equal(samples.values, RATES)
    assert (samples.ids, list(samples.aside)) == (list(NAMED.index), ["frame", "kind"])
