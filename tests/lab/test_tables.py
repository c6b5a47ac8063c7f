"""A table as people save it gives what a clean one does, or a message that names the cause."""

import re
from urllib.parse import parse_qsl, urlencode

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


def problem_in(answer):
    return answer.get("error") or answer.get("mistake") or answer["doubt"]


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


ANSWERS = {  # to the one doubt that each of these raises
    "no header": "It is data",
    "BOM and no header": "It is data",
    "the label first": "Predict kind",
    "a column of names": "Predict kind",
}


def answering(ask, text, *labels, **choices):
    """Each label is a button that the dialog must offer in turn. Until then, Use is off."""
    for label in labels:
        answer = ask("read_table", text=text, **choices)
        assert "table" not in answer and answer["columns"]
        choices |= dict(answer["answers"])[label]
    return ask("read_table", text=text, **choices)


@pytest.mark.parametrize("name", SAME)
def test_it_reads_as_the_clean_one(ask, name):
    answer = answering(ask, SAME[name], *filter(None, [ANSWERS.get(name)]))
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
        (CLEAN.replace("950.5", "1e200", 1), "past the limit"),
        (CLEAN + "16.75,4475,Total\n", "Line 10 has the sums"),
        ("2019,2020,kind\n" + BODY, "line 1 hold the columns' names"),
        ("0,1\n0.5,1.5\n0.7,2.5\n", "line 1 hold the columns' names"),
        ("1.S,cat\n" + "2,dog\n3,cat\n" * 3, "line 1"),
        ("a\tb\n1,200\t1\n950\t2\n", "'1,200' can be read in two ways"),
        ("a;b\n1.200;1\n950;2\n", "'1.200' can be read in two ways"),
        ("a,b\n1,cat\n2,cat\n", "two different values"),
        ("a,b\ncat,dog\nx,y\n", "a column of numbers"),
        ("a,b\n", "at least two rows"),
        ("1,2\n" * 5001, "over 5,000 rows"),
        (("1," * 201 + "\n") * 2, "over 200 columns"),
        ("1" * 2_000_001, "over 2,000,000 characters"),
    ],
    ids=lambda text: text[:25].encode("ascii", "ignore").decode().replace("\0", ""),
)
def test_what_is_wrong_or_ambiguous_is_named(ask, text, cause):
    answer = ask("read_table", text=text)
    assert "table" not in answer and cause in problem_in(answer)


def test_missing_cells_are_reported_and_unchosen_columns_stay_out_of_the_link(ask):
    text = "name,age,height,score\nAda,30,1.6,7.5\nBo,NA,1.8,3\nCy,41,,2\n"
    answer = ask("read_table", text=text, chosen=[1, 3])
    assert answer["table"] == "age\tscore\n30\t7.5\n41\t2\n"
    assert answer["summary"].endswith("Left out for a missing cell: 1 row, at line 3.")


def test_whole_numbers_that_repeat_are_classes_unless_told_otherwise(ask):
    text = "a,b\n" + "".join(f"{i / 3},{i % 3 * 5}\n" for i in range(1, 13))
    assert ask("read_table", text=text)["summary"] == "12 rows, with 3 classes: 0, 5, 10."
    assert "numbers from 0 to 10" in ask("read_table", text=text, target="numbers")["summary"]
    many = "a,b\n" + "".join(f"{i / 3},{i}\n" for i in range(1, 13))
    assert "the limit is 10" in ask("read_table", text=many, target="classes")["mistake"]


def test_plus_and_minus_can_be_labels(ask):
    assert (
        ask("read_table", text="a,b\n1,+\n2,-\n4,-\n")["summary"] == "3 rows, with 2 classes: +, -."
    )


HOUSES = [(1200, 2, 409), (950, 1, 310), (2267, 4, 725), (1500, 3, 499), (1810, 3, 540)]


def houses(price, header="area;rooms;price", last=""):
    return "\n".join([header, *(f"{a};{b};{price.format(c)}" for a, b, c in HOUSES), last])


@pytest.mark.parametrize(
    ("text", "labels", "scale"),
    [
        (houses("${},000"), ["It is 409000"], 1000),
        (houses("{}.000 €"), ["It is 409000"], 1000),
        (houses("EUR {}"), [], 1),
        (houses("{}%"), [], 1),
        (houses("{} cm").replace(";", ","), [], 1),
        (houses("CHF {}'000.–"), [], 1000),
        (houses("{}").replace(";", "\t").replace("2267", "2.267"), ["It is 2267"], 1),
        (houses("{}", last="7727;13;2483"), ["Leave line 7 out"], 1),
        (houses("{}", last="Σ;;2483\nØ;2,6;496,6"), ["Leave line 8 out", "Leave line 7 out"], 1),
        (houses("{}", header="area;2019;2020"), ["They are names"], 1),
        (houses("{}", header="Source;a survey\n2018;2019;2020"), ["They are names"], 1),
        (houses("{}", header="# of m²;rooms;price"), [], 1),
        (houses("{}", last="800;1;ask us"), ["Leave line 7 out"], 1),
    ],
)
def test_ordinary_tables_give_the_right_numbers_or_ask(ask, text, labels, scale):
    header, *rows = answering(ask, text, *labels)["table"].splitlines()
    assert rows == [f"{a}\t{b}\t{c * scale}" for a, b, c in HOUSES] and "column" not in header


GROUPS = "g,qty,cost\na,1,5\nb,4,7\nc,3,9\n{}d,2,4\ne,6,11\nf,5,8\n{}"
COUNTRIES = "".join(f"c{i},{i * i + 3},{40 - 3 * i}\n" for i in range(10))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (GROUPS.format("Subtotal,8,21\n", "Subtotal,13,23\nAll,21,44\n"), [5, 9, 10]),
        (GROUPS.format("", "").replace("cost\n", "cost\nTotal,21,44\n"), [2]),
        (f"name,area,people\n{COUNTRIES}World,900,700\n", [12]),
    ],
)
def test_totals_are_asked_about_wherever_they_stand(ask, text, lines):
    choices = {"chosen": [1, 2], "target": "numbers"}
    while "doubt" in (answer := ask("read_table", text=text, **choices)):
        choices |= answer["answers"][0][1]
    assert sorted(choices["left_out"]) == lines and "table" in answer


def test_a_first_column_of_labels_and_commas_inside_numbers_are_not_passed_over(ask):
    text = "label,f1,f2\n" + "".join(f"{i % 2},{i / 7},{i * i / 9}\n" for i in range(1, 9))
    assert "2 classes" in answering(ask, text, "Predict label")["summary"]
    split = "size,price\n" + "".join(f"{900 + i},$2{i}0,1{i}0\n" for i in range(9))
    assert "line 1 has 2 cell(s)" in ask("read_table", text=split)["mistake"]
    amounts = "a;b\n3;($14.50)\n9;$2,50,000\n4;$7\n"
    assert "from -14.5 to 250000" in ask("read_table", text=amounts)["summary"]


def test_a_name_may_be_a_label_and_a_bad_cell_elsewhere_does_no_harm(ask):
    text = "links,caps,id,spam\n1,5,7,spam\n0,2,x9,ham\n4,9,3,spam\n0,1,8,ham\n"
    answer = ask("read_table", text=text)
    assert answer["summary"] == "4 rows, with 2 classes: ham, spam."
    assert answer["kinds"] == ["numbers"] * 3 + ["text, 2 kinds"]


def test_a_link_that_was_cut_anywhere_in_its_table_is_refused(ask):
    table = ask("read_table", text=CLEAN)["table"]
    link = urlencode(ask("start", settings={"data": "table", "table": table})["settings"])
    for end in range(link.index("table=") + 7, link.index("&speed")):
        assert "error" in ask("start", settings=dict(parse_qsl(link[:end], keep_blank_values=True)))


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
    answer = ask("read_table", text="\n".join(map(delimiter.join, rows)), header=0)
    if "table" in answer:
        settings = {"data": "table", "table": answer["table"], "target": answer["target"]}
        points = ask("start", settings=settings)["scenery"]["points"]
        assert answer["summary"].startswith(f"{sum(map(len, points))} rows")
    else:
        assert problem_in(answer)
