import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pyca

pytestmark = pytest.mark.filterwarnings("error")

CAITH = pyca.datasets.load("caith")
ARRESTS = pyca.datasets.load("usarrests")
CLEAN = CAITH.to_csv(lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pyca.read_table(path, **options)

    return read


def lines(*parts):
    return "\n".join(parts) + "\n"


@pytest.mark.parametrize("name", pyca.datasets.names())
def test_the_bundled_data_sets_survive_a_round_trip(read, name):
    frame = pyca.datasets.load(name)
    found = read(frame.to_csv(index=frame.index.name is not None))
    assert_frame_equal(found, frame.astype(dict.fromkeys(frame.select_dtypes("category"), str)))


SAME_TABLE = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CAITH.reset_index().to_string(index=False),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quoted": CAITH.to_csv(quoting=1),
    "empty rows": lines("", HEADER, ROWS[0], "", ",,,,,", "  ", *ROWS[1:], ",,,,,"),
    "empty row under the header": lines(HEADER, "", *ROWS),
    "empty columns": lines(*(f",,{row.replace(',', ',,', 1)}," for row in [HEADER, *ROWS])),
    "separator after the data only": lines(HEADER, *(f"{row}," for row in ROWS)),
    "whole numbers with a point": CAITH.astype(float).to_csv(),
    "full-width digits": CLEAN.replace("326", "３２６"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_as_people_save_it(read, content):
    assert_frame_equal(read(content), CAITH)


LEFT_OUT = {
    "title": (lines("Table 1. Eyes, hair", "", CLEAN), "above line 3"),
    "padded title": (lines("Caithness,,,,,", CLEAN), "'Caithness'"),
    "quoted title of two lines": (lines('"Eyes and\nhair",,,,,', CLEAN), "Eyes and"),
    "comments": (lines("# Exported: 2025", "# Source: Fisher", CLEAN), "Exported"),
    "group names": (lines(",Hair,,,,", CLEAN), "'Hair'"),
    "units": (lines(HEADER, ",n,n,n,n,n", *ROWS), "line 2"),
    "footnote": (lines(CLEAN, "Source: Fisher, 1940"), "from line 7"),
    "total row": (CLEAN + "Total,1455,286,2137,1391,118\n", "row 'Total'"),
    "total row by its sums": (CLEAN + "Yhteensä,1455,286,2137,1391,118\n", "row 'Yhteensä'"),
    "total row on top": (lines(HEADER, "All,1455,286,2137,1391,118", *ROWS), "row 'All'"),
    "rounded total": (CLEAN + "Total,1456,286,2136,1391,118\n", "row 'Total'"),
    "total column": (CAITH.assign(n=CAITH.sum(axis=1)).to_csv(), "column 'n'"),
    "column with no values": (CAITH.assign(grey=None).to_csv(), "'grey'"),
}


@pytest.mark.parametrize(("content", "said"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_what_is_not_data_is_left_out_and_named(read, content, said):
    with pytest.warns(pyca.PycaWarning, match=said):
        assert_frame_equal(read(content), CAITH)


def test_both_margins_of_a_printed_table(read):
    printed = CAITH.assign(Total=CAITH.sum(axis=1))
    printed.loc["Total"] = printed.sum()
    with pytest.warns(pyca.PycaWarning) as said:
        assert_frame_equal(read(printed.to_csv()), CAITH)
    assert len(said) == 2
    assert_frame_equal(read(printed.to_csv(), totals="keep"), printed)


@pytest.mark.parametrize(
    "content", [CLEAN + "Total,1,2,3,4,5\n", "g,a,b\nx,1,5\ny,3,4\nz,4,9\n"], ids=["name", "sums"]
)
def test_a_doubtful_total_needs_the_option(read, content):
    with pytest.raises(pyca.InputError, match="totals='drop'"):
        read(content)
    with pytest.warns(pyca.PycaWarning):
        assert len(read(content, totals="drop")) == len(read(content, totals="keep")) - 1


def test_a_bare_matrix_keeps_a_row_that_is_a_sum_by_chance(read):
    assert read("2,3,5,7\n4,6,10,14\n6,9,15,21\n", header=False).shape == (3, 4)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["возраст", "риск", "сегодня"], "cp1251"),
        (["年齢", "危険が好き", "今日を生きる"], "shift_jis"),
        (["âge", "goût", "Größe"], "cp1252"),
    ],
)
@pytest.mark.parametrize("repeats", [2, 3000])
def test_legacy_encodings(read, names, encoding, repeats):
    content = lines(",".join(names), *["1,2,1", "3,1,1"] * repeats).encode(encoding)
    with pytest.warns(pyca.PycaWarning, match="encoding="):
        assert list(read(content).columns) == names
    assert list(read(content, encoding=encoding).columns) == names


@pytest.mark.parametrize("label", ["Saë Nîsâ", "动缎炽凯", "👩 ✅", "NA", "None", "=1+1"])
def test_row_labels_stay_as_written(read, label):
    assert read(CLEAN.replace("blue", label)).index[0] == label


def test_accents_have_one_form(read):
    assert read("a,b\ncafé,x\ncafe\u0301,y\nthé,x\n")["a"].nunique() == 2


@pytest.mark.parametrize("sep", [";", "\t", ","])
def test_decimal_commas(read, sep):
    assert_frame_equal(read(ARRESTS.to_csv(sep=sep, decimal=",")), ARRESTS)


@pytest.mark.parametrize("sep", [";", "\t"])
def test_decimal_commas_in_every_cell(read, sep):
    assert read("a;b\n1,5;2,5\n3,5;1,5\n".replace(";", sep))["b"].tolist() == [2.5, 1.5]


def test_decimal_points_between_semicolons(read):
    assert_frame_equal(read(ARRESTS.to_csv(sep=";")), ARRESTS)


@pytest.mark.parametrize(
    "content", ['a,b\n"1,234.5",2\n7,3\n', "a;b\n1.234,5;2\n7;3\n", "a;b\n1\u00a0234,5;2\n7;3\n"]
)
def test_thousands(read, content):
    assert read(content)["a"].tolist() == [1234.5, 7]


def test_an_ambiguous_mark_needs_the_option(read):
    content = 'a,b\n"1,234",2\n7,3\n'
    with pytest.raises(pyca.InputError, match=r"either 1234 or 1\.234.*decimal="):
        read(content)
    assert read(content, decimal=".")["a"][0] == 1234
    assert read(content, decimal=",")["a"][0] == 1.234


def test_another_column_settles_the_mark(read):
    assert read("a;b\n1.234;2,5\n7;3\n")["a"][0] == 1234
    with pytest.raises(pyca.InputError, match="decimal points and column 'b'"):
        read("a\tb\n1.234\t2,5\n7\t3\n")


def test_none_is_an_answer_and_na_is_missing(read):
    frame = read("pets,n,kids\nNone,1,None\nN/A,n/a,1\nNA,3,2\nNone,,2\n")
    assert frame["pets"].fillna("?").tolist() == ["None", "N/A", "?", "None"]
    assert frame["n"].fillna(0).tolist() == [1, 0, 3, 0]
    assert frame["kids"].tolist() == ["None", "1", "2", "2"]


def test_a_row_of_na_is_kept(read):
    assert read("a,b\n1,2\nNA,NA\n3,5\n").isna().sum().tolist() == [1, 1]


def test_missing_codes(read):
    frame = read("a,b\n1,yes\n99,refused\n2,yes\n", na_values=[99, "refused"])
    assert frame.isna().to_numpy().tolist() == [[False, False], [True, True], [False, False]]


def test_truth_values(read):
    frame = read("a,b\nTRUE,TRUE\nFALSE,NA\nTRUE,FALSE\n")
    assert frame["a"].tolist() == [True, False, True]
    assert frame["b"].tolist() == [True, pd.NA, False]


def test_spellings_that_may_be_one_answer_are_pointed_out(read):
    with pytest.warns(pyca.PycaWarning, match="'Yes', 'yes'"):
        assert read("a,b\nyes,x\nYes,x\nyes,y\n")["a"].nunique() == 2


@pytest.mark.parametrize(
    "content",
    [
        '"a" "b"\n"New York" 1.5 "x y"\n"Ohio" 2 "x y"\n',
        '"","a","b"\n"New York",1.5,"x y"\n"Ohio",2,"x y"\n',
        '"";"a";"b"\n"New York";1,5;"x y"\n"Ohio";2;"x y"\n',
        "a\tb\nNew York\t1.5\tx y\nOhio\t2\tx y\n",
    ],
    ids=["write.table", "write.csv", "write.csv2", "write.table with tabs"],
)
def test_text_written_by_r(read, content):
    expected = pd.DataFrame({"a": [1.5, 2], "b": "x y"}, ["New York", "Ohio"])
    assert_frame_equal(read(content), expected)


def test_identifiers_label_the_rows(read):
    assert read("q,ID\n1,007\n0,012\n").index.tolist() == ["007", "012"]
    assert read("student_id,q\n507,1\n112,0\n").index.tolist() == [507, 112]
    assert read("ID,q\n507,1\n112,0\n", index=False).shape == (2, 2)
    assert read("a,b\n507,1\n112,0\n", index="a").index.tolist() == [507, 112]
    assert read("valid,q\n5,1\n7,0\n").shape == (2, 2)
    with pytest.warns(pyca.PycaWarning, match="index=False"):
        assert read("age,x,y\n1,5,9\n2,7,1\n3,2,4\n").index.tolist() == [1, 2, 3]


def test_counts_of_people_are_not_identifiers(read):
    assert read("cases,students,response\n5,9,1.5\n7,1,2.5\n").shape == (2, 3)


def test_numbers_as_row_labels_of_a_printed_table(read):
    assert read("dose\\outcome,x,y\n10,5,9\n50,7,1\n").index.tolist() == [10, 50]
    with pytest.warns(pyca.PycaWarning, match="row 'Total'"):
        assert read("dose,x,y\n10,5,9\n50,7,1\nTotal,12,10\n").index.tolist() == ["10", "50"]


def test_a_last_respondent_with_gaps_is_no_footnote(read):
    assert len(read("a,b\n1: agree,x\n2: disagree,y\n1: agree,\n")) == 3


def test_numbers_as_column_names(read):
    assert list(read(",1,2\nx,5,9\ny,7,1\n").columns) == ["1", "2"]
    assert list(read("land,2010,2015,2020\nx,5,9,1\ny,7,1,1\n").columns) == ["2010", "2015", "2020"]
    with pytest.raises(pyca.InputError, match="header=1"):
        read("1,2,3\n0,1,1\n1,0,0\n")
    assert read("1,2,3\n0,1,1\n1,0,0\n", header=1).shape == (2, 3)


def test_a_file_with_no_header_loses_no_row(read):
    with pytest.warns(pyca.PycaWarning, match="Line 1 was read as data"):
        assert read(pyca.datasets.load("iris").to_csv(header=False, index=False)).shape == (150, 5)
    with pytest.warns(pyca.PycaWarning, match="Line 1 was read as data"):
        assert np.array_equal(read(lines(*ROWS)), CAITH)


def test_one_column(read):
    assert read("waiting time\n79\n54.5\n")["waiting time"].tolist() == [79, 54.5]


def test_choosing_columns(read):
    assert list(read(CLEAN, columns=["black", "fair:medium"], exclude="3")) == [
        "black",
        "fair",
        "medium",
    ]
    with pytest.raises(pyca.InputError, match="no column 'grey'; there are 'eye'"):
        read(CLEAN, columns=["grey"])


def test_compressed_text(read):
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "table.csv.gz"), CAITH)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "repeated 'a'"),
        ("a,b\nx,y\nx,well, maybe\nx,y\n", "Line 3 has 'maybe'"),
        ("a,b\n" + "1,2\n" * 100 + "1,2,3\n", "line 102"),
        ('a,b\n1,2\n1,"2\n', "quotation mark"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_faulty_file_names_its_fault(read, content, cause):
    with pytest.raises(pyca.InputError, match=cause):
        read(content)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "rds", "rda"])
def test_a_damaged_file_is_an_input_error(read, suffix):
    with pytest.raises(pyca.InputError, match=f"table.{suffix}"):
        read(CLEAN, f"table.{suffix}")


def test_a_missing_file(tmp_path):
    with pytest.raises(pyca.InputError, match="No such file"):
        pyca.read_table(tmp_path / "absent.csv")


def test_a_file_too_large_for_memory_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(2**40)
    with pytest.raises(pyca.InputError, match="GiB"):
        pyca.read_table(path)
    path.unlink()


def test_a_workbook(tmp_path):
    path = tmp_path / "book.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["About these data"]}).to_excel(book, sheet_name="a", index=False)
        CAITH.to_excel(book, sheet_name="eyes", startrow=3, startcol=2)
        book.sheets["eyes"]["A1"] = "Caithness"
        ARRESTS.to_excel(book, sheet_name="arrests")
    with pytest.warns(pyca.PycaWarning, match="Read sheet 'eyes'|above line 4"):
        assert_frame_equal(pyca.read_table(path), CAITH)
    assert_frame_equal(pyca.read_table(path, sheet="arrests"), ARRESTS)
    assert_frame_equal(pyca.read_table(path, sheet=3), ARRESTS)
    with pytest.raises(pyca.InputError, match="'arrests', but not 'x'"):
        pyca.read_table(path, sheet="x")


def test_cells_of_a_workbook_keep_their_meaning(tmp_path):
    cells = {"ID": ["01", "02", "03"], "a": [1.234, "2,5", 1e-20], "b": [1, "x", 1.0]}
    pd.DataFrame(cells).to_excel(tmp_path / "book.xlsx", index=False)
    frame = pyca.read_table(tmp_path / "book.xlsx")
    assert frame.index.tolist() == ["01", "02", "03"]
    assert frame.to_dict("list") == {"a": [1.234, 2.5, 1e-20], "b": ["1", "x", "1"]}


def test_parquet(tmp_path):
    CAITH.to_parquet(tmp_path / "caith.parquet")
    assert_frame_equal(pyca.read_table(tmp_path / "caith.parquet"), CAITH)
    (iris := pyca.datasets.load("iris")).to_parquet(tmp_path / "iris.parquet")
    assert_frame_equal(pyca.read_table(tmp_path / "iris.parquet"), iris)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_and_missing_codes(tmp_path, suffix):
    import pyreadstat

    code = 9 if suffix == "sav" else "a"
    frame = pd.DataFrame({"q": [3, 1, code, 2], "age": [30, code, 41, 52], "ends": [1, 2, 3, 1]})
    labels = {
        "q": {1: "never", 2: "often", 3: "always", code: "refused"},
        "age": {code: "refused"},
        "ends": {1: "low", 3: "high"},
    }
    missing = {"q": [code], "age": [code]}
    path = tmp_path / f"survey.{suffix}"
    if suffix == "sav":
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges=missing)
    else:
        pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values=missing)
    found = pyca.read_table(path)
    assert found["q"].cat.categories.tolist() == ["never", "often", "always"]
    assert found["q"].cat.ordered
    assert found["q"].cat.codes.tolist() == [2, 0, -1, 1]
    assert found["age"].fillna(0).tolist() == [30, 0, 41, 52]
    assert found["ends"].tolist() == ["low", "2", "high", "low"]
    assert pyca.read_table(path, value_labels=False)["q"].fillna(0).tolist() == [3, 1, 0, 2]


def test_r_data_files(tmp_path):
    import rdata

    iris = pyca.datasets.load("iris")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rdata.write_rds(tmp_path / "iris.rds", iris.set_axis(pd.RangeIndex(1, 151)))
        rdata.write_rda(tmp_path / "two.rda", {"m": np.eye(2), "iris": iris})
    assert_frame_equal(pyca.read_table(tmp_path / "iris.rds"), iris, check_categorical=False)
    with pytest.raises(pyca.InputError, match=r"'m', 'iris'.*sheet="):
        pyca.read_table(tmp_path / "two.rda")
    assert pyca.read_table(tmp_path / "two.rda", sheet="m").to_dict("list") == {
        "V1": [1, 0],
        "V2": [0, 1],
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_chunks_add_up_to_the_table(tmp_path, suffix):
    frame = pd.DataFrame(
        {"ID": range(10, 19), "late": [None] * 4 + [1, 2, 1, 2, 2], "mixed": list("x12112121")}
    )
    path = tmp_path / f"answers.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    chunks = list(pyca.read_chunks(path, rows=4))
    assert [len(chunk) for chunk in chunks] == [4, 4, 1]
    assert_frame_equal(pd.concat(chunks), pyca.read_table(path))


def test_a_word_in_a_later_chunk_of_numbers(tmp_path):
    (path := tmp_path / "answers.csv").write_text("a,b\n" + "1,2\n" * 4 + "1,2\n?,1\n")
    with pytest.raises(pyca.InputError, match=r"later holds '\?'"):
        list(pyca.read_chunks(path, rows=4))
    assert pd.concat(pyca.read_chunks(path, rows=4, na_values="?"))["a"].count() == 5
