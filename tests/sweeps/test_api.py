import pytest

import secondear


def test_a_search_runs_from_python_and_its_failures_are_raised(files, home, inline):
    outcome = secondear.search(files / "tune.yaml", 2, out=home / "out")
    assert len(outcome.trials) == 2 and outcome.best == home / "out/best.yaml"
    with pytest.raises(secondear.UserError, match="fated to fail"):
        settings = {"listener.fate": "fails"}
        secondear.search(files / "tune.yaml", 1, settings=settings, out=home / "other")


def test_every_public_name_is_there():
    assert all(getattr(secondear, name) for name in secondear.__all__)
