"""The one table reader, on files as people and spreadsheets save them."""

import csv
import io
import json
import random

import pytest
from sandbox import BUILD

CLEAN = "kind,M,time_ms\nf16,64,0.5\nbé,1024,12.25\n"
ROWS = [["kind", "M", "time_ms"], ["f16", 64, 0.5], ["bé", 1024, 12.25]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16-unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-last-newline": CLEAN.rstrip(),
    "blank-rows": "\n\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title": "Shapes of the model\n\n" + CLEAN,
    "title-with-commas": "Shapes, second run, final\n" + CLEAN,
    "title-from-a-sheet": "Shapes,,\nExported,2024,\n,,\n" + CLEAN,
    "comments": "# measured, twice\n" + CLEAN + "# the end\n",
    "commented-header": "# " + CLEAN,
    "semicolons": SEMICOLONS,
    "semicolons-under-a-title": "Shapes, final\n" + SEMICOLONS,
    "stated-separator": "sep=;\r\n" + SEMICOLONS,
    "thousands-points": SEMICOLONS.replace("1024", "1.024"),
    "thousands-commas": CLEAN.replace("1024", '"1,024"'),
    "thousands-spaces": SEMICOLONS.replace("1024", "1\u00a0024"),
    "totals": CLEAN + "Total,1088,12.75\n\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "tabs": CLEAN.replace(",", "\t"),
    "tabs-and-decimal-commas": SEMICOLONS.replace(";", "\t"),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "quoted-decimal-commas": 'kind,M,time_ms\nf16,64,"0,5"\nbé,1024,"12,25"\n',
    "spaces": CLEAN.replace(",", " ,\u00a0 ").replace("\n", " \n "),
    "trailing-separators": CLEAN.replace("\n", ",,\n"),
    "joined-files": CLEAN.replace("bé", "\ufeffkind,M,time_ms\nbé"),
}


def dump(box, content, *known, status=0):
    box.write("t.csv", content)
    done = box.run([BUILD / "tests" / "table_dump", "t.csv", *known], status)
    return done.stderr if status else json.loads(done.stdout)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(box, name):
    assert dump(box, VARIANTS[name]) == ROWS
    assert dump(box, VARIANTS[name], "TIME_MS") == ROWS


@pytest.mark.parametrize(
    "content, rows",
    [
        ("Sizes, for one model\nM\n1\n2\n", [["M"], [1], [2]]),
        ("alpha\n0,5\n1,25\n", [["alpha"], [0.5], [1.25]]),
        ("a,b\nx,y\nz,w\n", [["a", "b"], ["x", "y"], ["z", "w"]]),
        ("a\tb\n1\n2\t3\n", [["a", "b"], [1, ""], [2, 3]]),
        (",a\n0,x\n", [["", "a"], [0, "x"]]),
        ('a,b\n#1,5" disk\n', [["a", "b"], ["#1", '5" disk']]),
        ("a,b\n", [["a", "b"]]),
        ("a,b\nnan,0x10\n", [["a", "b"], ["nan", "0x10"]]),
    ],
)
def test_odd_but_clear_tables(box, content, rows):
    assert dump(box, content) == rows


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "t.csv: the file is empty"),
        ("1,2\n3,4\n", "t.csv:1:1: error: the table has no header"),
        ("a,b\n1,2\n1,2\n1,2,5\n", "t.csv:4:5: error: this row has 3 cells"),
        ('a,b\n1,2\n"x,2\n', "t.csv:3:1: error: this quote is never closed"),
        ("a,b,a\n1,2,3\n", "t.csv:1:5: error: the column 'a' appears twice"),
        ('a,b\n"1,024",2\n', "t.csv:2:1: error: '1,024' is ambiguous"),
        (b"PK\3\4rest", "save it as CSV"),
        (b"a,b\n1,\0\n", "no text file"),
        (CLEAN.encode("utf-16")[:-1], "UTF-16 text is damaged"),
        ("a,b\n1,2\n1," + "x" * (1 << 20), "over the limit"),
        ("a,b\n1,2\n1" + "," * 5000, "over the limit"),
        ('a,"b\n1,2\n', "t.csv:1:3: error: this quote is never closed"),
    ],
    ids=range(12),
)
def test_a_bad_table_is_refused_with_its_cause(box, content, message):
    assert message in dump(box, content, status=2)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_agrees_with_pythons_writer(box, delimiter):
    rng = random.Random(delimiter)

    def cell():
        if rng.random() < 0.5:
            return round(rng.uniform(-10, 1e4), rng.randrange(17)) * rng.choice(
                [1, 1, 1, 1e-20]
            )
        return "w" + "".join(rng.choices('ab ,;\t"\né', k=rng.randrange(6))) + "z"

    rows = [["one", "two", "three"]] + [[cell() for _ in range(3)] for _ in range(2000)]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    assert dump(box, out.getvalue(), "one") == rows
