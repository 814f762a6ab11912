import pandas as pd

from secondear.cli.show import show_table


def test_every_part_of_a_wide_table_names_its_rows(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    table = pd.DataFrame({"listener": ["cae"], "a" * 25: ["1.5"], "b" * 25: ["2.5"]})
    show_table(table, "Scores")
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if ".5" in line]
    assert rows == [["cae", "1.5"], ["cae", "2.5"]]
