"""A table as people save it gives what a clean one does, or a message that names the cause."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

ROWS = [
    (1.5, 1200.0, "cat"),
    (-0.25, 950.5, "big dog"),
    (3.0, 7.0, "cat"),
    (4.125, 80.0, "big dog"),
] * 2
BODY = "".join(f"{a},{b},{kind}\n" for a, b, kind in ROWS)
CLEAN = "size,weight,kind\n" + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(text, change):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "BOM": "\ufeff" + CLEAN,
    "BOM and no header": "\ufeff" + BODY,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200,0", "1.200"),
    "Excel's hint": "sep=;\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"(-?\d+),(\d+)", r'"\1,\2"', GERMAN).replace(";", ","),
    "spaces": CLEAN.replace("big dog", '"big dog"').replace(",", "   "),
    "spaces and decimal commas": GERMAN.replace("big dog", '"big dog"').replace(";", " "),
    "spaces after commas": CLEAN.replace(",", " , "),
    "empty rows": "\n,,\n" + CLEAN.replace("cat\n", "cat\n\n ,,\n"),
    "empty columns": each_line(CLEAN, lambda i, line: f",{line},,"),
    "a title, a comment and units": "Pets,,\n# by hand, 2024\n"
    + CLEAN.replace("kind", "kind\ncm,g,"),
    "pandas' index": each_line(CLEAN, lambda i, line: f"{i - 1 if i else ''},{line}"),
    "R's row names": each_line(CLEAN.replace(",", "\t"), lambda i, x: f"{i}\t{x}" if i else x),
    "the label first": each_line(CLEAN, lambda i, x: ",".join(x.rsplit(",", 1)[::-1])),
    "a column of names": each_line(CLEAN, lambda i, line: f"{line},pet {i}"),
    "letter case": CLEAN.replace("7.0,cat", "7.0,Cat."),
    "a typeset minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_it_reads_as_the_clean_one(ask, text):
    answer = ask("read_table", text=text)
    rows = [line.split("\t") for line in answer["table"].splitlines()[1:]]
    assert [(float(a), float(b), kind) for a, b, kind in rows] == ROWS
    assert answer["summary"] == "8 rows, with 2 classes: big dog, cat."
    scenery = ask("start", settings={"data": "table", "table": answer["table"], "held": "0"})[
        "scenery"
    ]
    assert sorted(scenery["points"][0]) == sorted([a, b, kind == "cat"] for a, b, kind in ROWS)


@pytest.mark.parametrize(
    "text, cause",
    [
        (CLEAN.encode("utf-16").decode(errors="replace"), "not UTF-8"),
        (CLEAN.replace("950.5", "9S0", 1), "line 3, weight: '9S0' is not a number"),
        (CLEAN.replace("950.5", "950,5", 1), "line 3 has 4 cell(s), but most lines have 3"),
        (CLEAN.replace(".", ","), "line 1 has 3 cell(s), but most lines have 5"),
        (CLEAN.replace("950.5,", "", 1), "line 3 has 2 cell(s)"),
        (CLEAN.replace("cat", '"cat', 1), "line 2 has a stray quotation mark"),
        (CLEAN.replace("950.5", "1e200"), "past the limit"),
        (CLEAN + "16.75,4475,Total\n", "line 10 holds a 'Total'"),
        ("2019,2020,kind\n" + BODY, "line 1 may be data or a header"),
        ("0,1\n0.5,1.5\n0.7,2.5\n", "line 1 may be data or a header"),
        ("1.S,cat\n" + "2,dog\n3,cat\n" * 3, "line 1"),
        ("a\tb\n1,200\t1\n950\t2\n", "'1,200' could be 1200 or 1.2"),
        ("a;b\n1.200;1\n950;2\n", "'1.200' could be 1.2 or 1200"),
        ("a,b\n1,cat\n2,cat\n", "two different values"),
        ("a,b\ncat,dog\nx,y\n", "a column of plain numbers"),
        ("a,b\n", "at least two rows"),
        ("1,2\n" * 5001, "over 5,000 rows"),
        (("1," * 201 + "\n") * 2, "over 200 columns"),
        ("1" * 2_000_001, "over 2,000,000 characters"),
    ],
    ids=lambda text: text[:25].encode("ascii", "ignore").decode().replace("\0", ""),
)
def test_what_is_wrong_or_ambiguous_is_named(ask, text, cause):
    answer = ask("read_table", text=text)
    assert "table" not in answer and cause in (answer.get("error") or answer["mistake"])


def test_missing_cells_are_reported_and_unchosen_columns_stay_out_of_the_link(ask):
    text = "name,age,height,score\nAda,30,1.6,7.5\nBo,NA,1.8,3\nCy,41,,2\n"
    answer = ask("read_table", text=text, chosen=[1, 3])
    assert answer["table"] == "age\tscore\n30\t7.5\n41\t2\n"
    assert answer["summary"].endswith("Left out for a missing cell: 1 row, at line 3.")


def test_whole_numbers_that_repeat_are_classes_unless_told_otherwise(ask):
    text = "".join(f"{i / 3},{i % 3 * 5}\n" for i in range(1, 13))
    assert ask("read_table", text=text)["summary"] == "12 rows, with 3 classes: 0, 5, 10."
    assert "numbers from 0 to 10" in ask("read_table", text=text, target="numbers")["summary"]
    many = "".join(f"{i / 3},{i}\n" for i in range(1, 13))
    assert "the limit is 10" in ask("read_table", text=many, target="classes")["mistake"]


def test_plus_and_minus_can_be_labels(ask):
    assert ask("read_table", text="1,+\n2,-\n3,-\n")["summary"] == "3 rows, with 2 classes: +, -."


CELLS = st.sampled_from(
    ["1", "2", "0.5", "1,5", "1.234", "1e99", "", "NA", "-", "a", "b c", '"', "# "]
)


@given(
    st.sampled_from(",;\t "),
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=2, max_size=6)
    ),
)
def test_any_table_that_is_offered_can_be_trained(ask, delimiter, rows):
    answer = ask("read_table", text="\n".join(map(delimiter.join, rows)))
    if "table" in answer:
        settings = {"data": "table", "table": answer["table"], "target": answer["target"]}
        points = ask("start", settings=settings)["scenery"]["points"]
        assert answer["summary"].startswith(f"{sum(map(len, points))} rows")
    else:
        assert answer.get("error") or answer["mistake"]
