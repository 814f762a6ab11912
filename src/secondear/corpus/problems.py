"""Everything that is wrong with a corpus, gathered so that it can be mended in one go."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from secondear.core.errors import UserError
from secondear.core.text import FileError

Severity = Literal["error", "warning"]
MOST_OF_A_KIND = 1_000


class Problem(NamedTuple):
    severity: Severity
    file: str
    line: int  # 0 for the file as a whole
    message: str

    def __str__(self) -> str:
        if self.file in self.message and not self.line:
            return self.message
        return str(FileError(self.file, self.line, self.message))


class Problems(list[Problem]):
    def error(self, file: Path | str, line: int, message: str) -> None:
        self.append(Problem("error", str(file), line, message))

    def warn(self, file: Path | str, line: int, message: str) -> None:
        self.append(Problem("warning", str(file), line, message))

    def of(self, severity: Severity) -> list[Problem]:
        return [problem for problem in self if problem.severity == severity]

    def each(self, severity: Severity, rows: pd.DataFrame, say: Callable[[Any], str]) -> None:
        """A problem for each of `rows`, at its `source` and `line`."""
        row: Any
        for row in rows.head(MOST_OF_A_KIND).itertuples():
            self.append(Problem(severity, row.source, row.line, say(row)))
        if (more := len(rows) - MOST_OF_A_KIND) > 0:
            self.append(Problem(severity, row.source, row.line, f"{more:,} more like it follow."))

    @contextmanager
    def caught(self, file: Path | str, line: int = 0) -> Iterator[None]:
        """Note a fault and carry on, so that one bad file does not hide the next."""
        try:
            yield
        except FileError as error:
            self.error(error.path, error.line, error.message)
        except UserError as error:
            self.error(file, line, str(error))
