import pytest

from app.errors import Invalid
from app.services.ingest.feeds.reading import read_feed
from app.services.ingest.feeds.rows import Notation

CLEAN = """key,file,tags,price,added,in_stock,title
a,a.jpg,shoes|red,1249.5,2024-03-15,true,Café
b,b.jpg,,3,2024-01-02,false,"Big, red"
"""
GERMAN = """Key;File;Tags;Price;Added;In_Stock;Title
a;a.jpg;shoes, red;1.249,50;15.03.2024;WAHR;Café
b;b.jpg;;3,00;02.01.2024;FALSCH;Big, red
"""
AMERICAN = """ KEY , FILE , TAGS , PRICE , ADDED , IN_STOCK , TITLE ,,
a, a.jpg, "shoes,red", "1,249.50", 3/15/24, Yes, Cafe\u0301 ,,
,,,,,,,,
b, b.jpg, , 3.0E+00, 1/2/24, No, "Big, red",,
"""
SAVED = {
    "semicolons": GERMAN.encode(),
    "padded": AMERICAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Unicode text": GERMAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "sep line": f"sep=;\n{GERMAN}".encode(),
    "title": f"Key products, on file;;\n\n{GERMAN}\n;;;\n".encode(),
    "comma in the header": GERMAN.replace("Title", "Title;a, b, c, d, e, f, g, h").encode(),
    "joined files": CLEAN.replace("\nb,", f"\n{CLEAN.splitlines()[0]}\nb,").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="feed.csv", **notation):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_feed(tmp_path / name, Notation(**notation))

    return read


@pytest.fixture
def column(read):
    def column(*cells, separator=";", **notation):
        rows = [("key", "file", "x"), *((f"k{n}", "a.jpg", f'"{cell}"') for n, cell in enumerate(cells))]
        feed = read("".join(separator.join(row) + "\n" for row in rows), **notation)
        column.notes = feed.notes
        return [row.fields.get("x") for row in feed.rows]

    return column


@pytest.mark.parametrize("way", SAVED)
def test_a_feed_reads_alike_however_it_was_saved(read, way):
    feed = read(SAVED[way])
    assert (feed.refusals, feed.notes) == ([], [])
    assert [(row.key, row.file, row.tags) for row in feed.rows] == [
        ("a", "a.jpg", ["shoes", "red"]),
        ("b", "b.jpg", []),
    ]
    assert repr([row.fields for row in feed.rows]) == repr(
        [
            {"price": 1249.5, "added": "2024-03-15", "in_stock": True, "title": "Café"},
            {"price": 3, "added": "2024-01-02", "in_stock": False, "title": "Big, red"},
        ]
    )


def test_commas_in_a_heading_are_not_taken_for_the_separator(read):
    assert read("w, h, d, x|file|key\n1,5|a.jpg|a\n").rows[0].fields == {"w, h, d, x": 1.5}
    assert read("w, h, d, x|file|key\n").rows == []


def test_fields_keep_their_case_under_a_plain_header(read):
    assert read("key,file,SKU,Tags\na,a.jpg,x,y\n").rows[0][4:] == (["y"], {"SKU": "x"})


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "-2.5"], [1, None, -2.5]),
        (["1\u202f234,5", "−2"], [1234.5, -2]),
        (["1'234.50"], [1234.5]),
        (["1.234", "12,5"], [1234, 12.5]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1.234.567"], [1234567]),
        (["4006381333931"], [4006381333931]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/2024 2:05 PM", "1/2/2024 12:00:09 AM"], ["2024-01-31T14:05:00", "2024-01-02T00:00:09"]),
        (["01.02.2024", "5-Mar-24", "March 6, 2024"], ["2024-02-01", "2024-03-05", "2024-03-06"]),
        (["2024/01/02", "2024-01-02 10:00:00+01:00"], ["2024-01-02", "2024-01-02T10:00:00+01:00"]),
        (["'007", '=""008""', "'Tis"], ["007", "008", "'Tis"]),
    ],
)
def test_typed_columns(column, cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["12345678901234567890", "1"],
        ["9007199254740993"],
        ["+4930123456"],
        ["12E3", "1E5"],
        ["May", "June"],
        ["1.2.3", "10-12-14"],
        ["2024-02-30"],
        ["NaN", "inf"],
    ],
)
def test_codes_stay_text(column, cells):
    assert column(*cells) == cells


def test_commas_and_points_in_a_comma_separated_file(read, column):
    assert column("1.234", separator=",") == [1.234]
    assert column("12,5", separator=",") == [12.5]
    assert column("192.168.100.200", separator=",") == ["192.168.100.200"]
    [row] = read('key,file,price,sizes,stock\na,a.jpg,9.5,"38,40","1,200"\n').rows
    assert row.fields == {"price": 9.5, "sizes": "38,40", "stock": 1200}


def test_one_column_settles_another(read):
    [row] = read("key;file;price;stock;from;to\na;a.jpg;9,5;1.200;01/02/2024;13/02/2024\n").rows
    assert row.fields == {"price": 9.5, "stock": 1200, "from": "2024-02-01", "to": "2024-02-13"}


@pytest.mark.parametrize(
    ("cell", "option", "choice", "value"),
    [
        ("1.234", "decimal", ",", 1234),
        ("1,234", "decimal", ",", 1.234),
        ("01/02/2024", "dates", "mdy", "2024-01-02"),
    ],
)
def test_an_ambiguous_cell_is_never_guessed(column, cell, option, choice, value):
    with pytest.raises(Invalid, match=f'Line 3: `x` is "{cell}".*--{option}'):
        column("", cell)
    assert column(cell, **{option: choice}) == [value]
    assert column(cell, text_columns=["X"]) == [cell]


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["1", "2.5", "n/a"], 'line 4 has "n/a" among numbers'),
        (["2024-01-31", "soon"], 'line 3 has "soon" among dates'),
        (["12,50 €"], "move the unit"),
        (["45366"], "also uses for days"),
    ],
)
def test_a_near_miss_gets_a_note(column, cells, note):
    column(*cells)
    assert note in column.notes[0]


def test_bad_rows_are_named_by_their_lines_and_type_no_column(read):
    lines = [
        "key,file,price,ean",
        ",,EUR,",
        'a,a.jpg,1,"two\nlines"',
        'b,"b.jpg,2,x',
        "c,c.jpg,3,x,y",
        "d,d.jpg,4,4.00638E+12",
        "4.00638E+12,e.jpg,5,",
        "f,f.jpg,6",
        "Total,,many,",
        "g,g.jp",
    ]
    feed = read("\n".join(lines))
    assert [(row.line, row.fields["price"]) for row in feed.rows] == [(3, 1), (9, 6)]
    refused = {refusal.line: refusal.key for refusal in feed.refusals}
    assert refused == {2: None, 5: None, 6: "c", 7: "d", 8: None, 10: "Total", 11: None}


def test_a_repeated_key_counts_once_unless_its_rows_differ(read):
    feed = read("key,file\na,a.jpg\nb,b.jpg\na,a.jpg\nb,c.jpg\n")
    assert [row.key for row in feed.rows] == ["a"]
    assert [refusal[:2] for refusal in feed.refusals] == [(3, "b"), (5, "b")]


def test_json_lines_keep_their_types(read):
    lines = [
        '{"key": 7, "file": "a.jpg", "tags": "x|y", "code": "12", "serial": 98765432109876543210, "gone": null}',
        "",
        '{"Key": "b", "File": "b.jpg", "Tags": ["a,b"], "Size": {"EU": [38]}, "metadata.key": null}',
        '{"key": "c", "file": ["c.jpg"]}',
        '{"key": "d", "fi',
        "[1]",
    ]
    feed = read("\n".join(lines), "feed.JSONL")
    assert [(row.key, row.tags, row.fields) for row in feed.rows] == [
        ("7", ["x", "y"], {"code": "12", "serial": "98765432109876543210"}),
        ("b", ["a,b"], {"size": {"EU": [38]}, "key": None}),
    ]
    assert [refusal[:2] for refusal in feed.refusals] == [(4, "c"), (5, None), (6, None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("feed.xlsx", b"anything", "Save the sheet as CSV"),
        ("renamed.csv", b"PK\x03\x04", "Save the sheet as CSV"),
        ("feed.csv", b"\n", "is empty"),
        ("feed.csv", b"sku,image\n1,a.jpg\n", 'begins "sku,image"'),
        ("feed.csv", b"key,file,x,x\n", "`x` 2 times"),
        ("feed.csv", CLEAN.encode("cp1252"), "Line 2 .* --encoding windows-1252"),
        ("feed.json", b'[{"key": "a"}]', "jq -c"),
    ],
)
def test_a_file_that_is_no_feed(read, name, content, message):
    with pytest.raises(Invalid, match=message):
        read(content, name)


def test_an_encoding_can_be_named(read):
    assert read(CLEAN.encode("cp1252"), encoding="windows-1252").rows == read(CLEAN).rows
