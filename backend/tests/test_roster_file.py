"""Class lists, as gradebooks export them and as spreadsheets save them again."""

import contextlib
import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.coursework import ROSTERS, table
from ringside.classroom.roster_file import MAX_FILE_BYTES, read_roster
from ringside.errors import Refusal

SAMPLES = {path.stem: path.read_bytes() for path in sorted(ROSTERS.glob("*.csv"))}
CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
MOODLE = ["First name", "Last name", "ID number", "Institution", "Department", "Email address"]


def read(raw):
    gradebook, entries = read_roster(raw if isinstance(raw, bytes) else raw.encode())
    return gradebook, [(each.name, each.login, each.key, each.cells) for each in entries]


@pytest.mark.parametrize(
    ("name", "columns", "students"),
    [
        ("canvas", CANVAS, [("One, Student", "s1"), ("Zoë, Student", "s2")]),
        ("moodle", MOODLE, [("Student One", "s1@example.edu"), ("Student Zoë", "s2@example.edu")]),
        ("list", ["Name", "Login"], [("Student One", "s1"), ("Student Zoë", "s2")]),
    ],
)
def test_each_format_gives_its_students_and_its_identifying_columns(name, columns, students):
    gradebook, found = read(SAMPLES[name])
    assert (gradebook.format, gradebook.columns) == (name, columns)
    assert [each[:2] for each in found] == students


@pytest.mark.parametrize(
    "text",
    [
        "Student One,s1\n",
        "s1\tStudent One",
        "Student One, s1,,\n,,,\n",
        "sep=;\nfull name;USERNAME\nStudent One;s1",
        "Email,Last name,First name,Year\ns1,One,Student,2",
        "Name,Login\nStudent One,s1\nStudent One,S1",
        "CS 350, spring\n\nName;Login\nStudent One;s1",
        "Name,Login\nStudent One,s1\nName,Login\n",
    ],
)
def test_a_plain_list_may_be_typed_in_many_ways(text):
    assert [each[:2] for each in read(text)[1]] == [("Student One", "s1")]


@given(
    name=st.sampled_from(sorted(SAMPLES)),
    separator=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    spare=st.integers(0, 2),
)
def test_files_as_spreadsheets_save_them_read_alike(
    name, separator, newline, quoting, encoding, spare
):
    rows = [row + [""] * spare for row in table(SAMPLES[name].decode())] + [["", ""]] * spare
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(rows)
    assert read(text.getvalue().encode(encoding)) == read(SAMPLES[name])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n,,\n", "is empty"),
        ("Name,Login\n", "no students"),
        ("Name,Login\nZoë,s2".encode("cp1252"), "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\xa4\xff", "a workbook"),
        pytest.param(b"x" * (MAX_FILE_BYTES + 1), "larger than 4 MiB", id="large"),
        pytest.param(b"x" * 200_000, "cannot be read", id="long"),
        ("Name,Year\nStudent One,2", "no column headed Login"),
        ("Name,Login,Login\nStudent One,a,b", 'Two columns are headed "login"'),
        ("one,s1\ntwo,s2", "not clear which column"),
        ("Nom,Identifiant\nStudent One,s1", "not clear which column"),
        ("Name,Login\nOne, Student,s1", "Line 2 has too many columns"),
        ('Name,Login\n"Student One,s1\nStudent Two,s2', "quote is not closed"),
        ("Name,Login\nStudent One,s1\nStudent Two,", "Line 3 has no login"),
        ("Name,Login\nStudent One,s1\nStudent Two,S1", "Lines 2 and 3 have the same login"),
        ("Name,Login\nStudent One,2.02701E+11", "rounded an id"),
        ("Name,Login\n,s1", "Line 2: a name needs"),
    ],
)
def test_a_file_that_is_not_clear_is_refused_with_the_cause(content, cause):
    with pytest.raises(Refusal) as raised:
        read(content)
    assert cause in str(raised.value)


@given(
    name=st.sampled_from(sorted(SAMPLES)),
    at=st.integers(0, 400),
    dropped=st.integers(0, 12),
    typed=st.text('",;\t\n\r\0 =a\u2028', max_size=3),
)
def test_any_slip_is_refused_or_lists_nobody_twice(name, at, dropped, typed):
    text, found = SAMPLES[name].decode(), []
    at %= len(text)
    with contextlib.suppress(Refusal):
        found = read(text[:at] + typed + text[at + dropped :])[1]
    logins = [login.lower() for _, login, *_ in found if login]
    assert len(set(logins)) == len(logins)
