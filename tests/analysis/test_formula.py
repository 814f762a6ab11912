import pytest

from secondear.analysis.formula import name_of, parse_formula
from secondear.core.errors import UserError


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b * c - a:b:c", "a b c a:b a:c b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("b:a + a", "a b:a"),
        ("a / b / c", "a a:b a:b:c"),
        ("log(r.t) + `é-1` + (1|g)", "log(r.t) é-1"),
    ],
)
def test_terms_expand_as_in_r(right, terms):
    assert " ".join(map(name_of, parse_formula(f"y ~ {right}").fixed.terms)) == terms


def test_random_effects():
    parts = parse_formula("y ~ x - 1 + (1|a/b) + (x||c)").random
    found = [(name_of(p.group), p.intercept, len(p.terms)) for p in parts]
    assert found == [("a", True, 0), ("a:b", True, 0), ("c", True, 0), ("c", False, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "y",
        "y ~",
        "y ~ a +",
        "y ~ a b",
        "y ~ y",
        "y ~ (1|g",
        "y ~ a * (1|g)",
        "y ~ print(a)",
        "y ~ I(a + 1)",
        "y ~ {a}",
        "y ~ " + "(" * 50 + "a" + ")" * 50,
        "y ~ " + "*".join("abcdefghijklmnopqrst"),
        "y ~ " + "a + " * 1000 + "b",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(UserError, match="formula"):
        parse_formula(text)
