"""Model formulas in lme4's notation. A formula is parsed as text, and never evaluated."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeAlias

from secondear.core.errors import UserError

MAX_CHARACTERS = 1000
MAX_TERMS = 128
MAX_DEPTH = 10
FUNCTIONS = ("factor", "as.factor", "log", "sqrt", "scale")

_TOKEN = re.compile(r"`[^`]+`|[\w.]+|\|\||\S")


class Variable(NamedTuple):
    column: str
    function: str = ""

    def __str__(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column


Term: TypeAlias = tuple[Variable, ...]


def name_of(term: Term) -> str:
    return ":".join(map(str, term))


@dataclass(frozen=True)
class Effects:
    """Terms in R's order, main effects first. Random effects vary by `group`."""

    terms: tuple[Term, ...]
    intercept: bool
    group: Term = ()

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))


@dataclass(frozen=True)
class Formula:
    text: str
    response: Variable
    fixed: Effects
    random: tuple[Effects, ...]

    @property
    def predictors(self) -> list[Variable]:
        found = [variable for part in (self.fixed, *self.random) for variable in part.variables]
        return list(dict.fromkeys(found))

    @property
    def columns(self) -> list[str]:
        """Every column that the model reads, the response first."""
        groups = [variable for part in self.random for variable in part.group]
        return list(dict.fromkeys(v.column for v in (self.response, *self.predictors, *groups)))


def parse_formula(text: str) -> Formula:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The formula is longer than the limit of {MAX_CHARACTERS:,} characters.")
    return _Parser(unicodedata.normalize("NFC", text).strip()).formula()


class _Parser:
    """Recursive descent, with R's precedence: `^`, then `:`, then `*` and `/`, then `+` and `-`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _TOKEN.findall(text)[::-1]
        self.seen: list[Variable] = []
        self.random: list[Effects] = []
        self.depth = 0

    def formula(self) -> Formula:
        response = self.variable()
        self.expect("~")
        terms, intercept = self.sum()
        if self.tokens:
            self.fail(f"'{self.tokens[-1]}' is not expected there")
        if not terms and intercept is False:
            self.fail("it has no fixed effect")
        fixed = Effects(tuple(sorted(terms, key=len)), intercept is not False)
        formula = Formula(self.text, response, fixed, tuple(dict.fromkeys(self.random)))
        if response in formula.predictors:
            self.fail(f"'{response}' is on both sides")
        return formula

    def sum(self) -> tuple[list[Term], bool | None]:
        """Terms, and whether the intercept was asked for, removed or not mentioned."""
        terms: list[Term] = []
        intercept = None
        sign: str | None = self.take("-") or "+"
        while sign:
            if number := self.take("0", "1"):
                intercept = (number == "1") == (sign == "+")
            elif sign == "+":
                terms = self.distinct(terms + self.product())
            else:
                removed = self.whole(self.product())
                terms = [term for term in terms if term not in removed]
            sign = self.take("+", "-")
        return terms, intercept

    def product(self) -> list[Term]:
        terms = self.interaction()
        while operator := self.take("*", "/"):
            right = self.interaction()
            if operator == "*":
                terms = self.distinct(terms + right + self.cross(terms, right))
            else:
                terms = self.distinct(terms + self.cross([sum(self.whole(terms), ())], right))
        return terms

    def interaction(self) -> list[Term]:
        terms = self.power()
        while self.take(":"):
            terms = self.cross(terms, self.power())
        return terms

    def power(self) -> list[Term]:
        base: list[Term] = self.bracket() if self.take("(") else [(self.variable(),)]
        terms = base
        if self.take("^"):
            for _ in range(int(self.expect("2", "3", "4")) - 1):
                terms = self.cross(terms, base)
        return terms

    def bracket(self) -> list[Term]:
        """The terms inside. A random effect is put aside, and gives none."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"brackets nest deeper than the limit of {MAX_DEPTH}")
        terms, intercept = self.sum()
        if bar := self.take("|", "||"):
            parts = [(tuple(sorted(terms, key=len)), intercept is not False)]
            if bar == "||":
                parts = [((), intercept is not False), *(((term,), False) for term in terms)]
            parts = [part for part in parts if any(part)]
            if not parts:
                self.fail("a random effect is empty")
            for group in self.whole(self.product()):
                self.random += [Effects(*part, group) for part in parts]
            terms = []
        elif intercept is not None:
            self.fail("0 and 1 belong outside brackets, or before a '|'")
        self.expect(")")
        self.depth -= 1
        return terms

    def variable(self) -> Variable:
        variable = Variable(self.name())
        if self.take("("):
            if variable.column not in FUNCTIONS:
                self.fail(f"'{variable}' is not one of the functions {', '.join(FUNCTIONS)}")
            variable = Variable(self.name(), variable.column)
            self.expect(")")
        self.seen.append(variable)
        return variable

    def name(self) -> str:
        token = self.tokens.pop() if self.tokens else ""
        if not re.fullmatch(r"`[^`]+`|(?!\d)[\w.]+", token):
            self.fail(f"a column's name is needed {f'in place of {token!r}' if token else 'last'}")
        return token.strip("`")

    def cross(self, left: list[Term], right: list[Term]) -> list[Term]:
        return self.distinct([a + b for a in self.whole(left) for b in self.whole(right)])

    def whole(self, terms: list[Term]) -> list[Term]:
        if not terms:
            self.fail("a random effect can only be added, with '+'")
        return terms

    def distinct(self, terms: list[Term]) -> list[Term]:
        terms = list(dict.fromkeys(tuple(sorted(set(t), key=self.seen.index)) for t in terms))
        if len(terms) > MAX_TERMS:
            self.fail(f"it expands past the limit of {MAX_TERMS} terms")
        return terms

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def expect(self, *wanted: str) -> str:
        if token := self.take(*wanted):
            return token
        where = f"before '{self.tokens[-1]}'" if self.tokens else "last"
        self.fail(f"{' or '.join(map(repr, wanted))} is needed {where}")

    def fail(self, reason: str) -> NoReturn:
        raise UserError(
            f"Cannot read the formula '{self.text}': {reason}. A formula looks like "
            "'error ~ ratio * distance + (1|replicate)', with `backticks` round a name with spaces."
        )
