"""What is printed, on a terminal and in a pipe."""

import sys

from support import TABLE_T
from tallyflow.cli.output.terminal import table

ROWS = [["a" * 70, "語" * 30, 0.0008], ["b", "c", 0.00001234]]


def test_tables_fit_a_terminal_and_are_whole_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    table(["x", "y", "z"], ROWS, text_columns=2)
    assert capsys.readouterr().out.split()[6:] == ["a" * 70, "語" * 30, "0.0008", "b", "c", "1.23e-05"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    table(["x", "y", "z"], ROWS, text_columns=2)
    assert capsys.readouterr().out.splitlines()[2] == f"{'a' * 31}...  {'語' * 15} ...    0.0008"


def test_a_query_as_csv(tf):
    tf.train(TABLE_T)
    query = "SELECT 'a,b' AS text, '=1+1' AS formula, -1.5 AS number, NULL AS gap"
    assert tf("sql", query, "--csv") == 'text,formula,number,gap\n"a,b",\'=1+1,-1.5,\n'
    assert tf("sql", "SELECT model FROM models WHERE 1 = 0", "--csv") == "model\n"
