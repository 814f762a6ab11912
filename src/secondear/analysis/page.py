"""A report's blocks, and the files that are written beside them."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd

from secondear.analysis.display import as_text
from secondear.analysis.drawing import Picture
from secondear.core.errors import UserError
from secondear.core.store import write_atomically
from secondear.core.tables import write_table

MOST_ROWS = 60
# Lists the files that reports have written in the folder.
_RECORD = ".report-files"


@dataclass(frozen=True)
class Block:
    title: str = ""
    text: tuple[str, ...] = ()
    code: str = ""
    image: str = ""
    # The header, then the rows.
    cells: list[list[str]] = field(default_factory=list)
    files: tuple[str, ...] = ()
    folded: bool = False


@dataclass
class Page:
    """Blocks by section, in the order added."""

    out: Path
    synthetic: bool
    # A file that the report reads, and so must not write over.
    source: Path | None = None
    sections: dict[str, list[Block]] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)

    def add(self, section: str, title: str = "", *text: str, **parts: Any) -> None:
        block = Block(title, tuple(filter(None, text)), **parts)
        self.sections.setdefault(section, []).append(block)

    def picture(self, section: str, picture: Picture) -> None:
        image = b64encode(picture.save(self.out / "figures", self.synthetic)).decode()
        files = tuple(f"figures/{picture.name}.{kind}" for kind in ("svg", "png"))
        self.written += files
        self.add(section, picture.title, picture.caption, image=image, files=files)

    def table(
        self,
        section: str,
        title: str,
        shown: pd.DataFrame,
        text: Iterable[str] = (),
        file: str = "",
        **parts: Any,
    ) -> None:
        if len(shown) > MOST_ROWS and file:
            text = [*text, f"The first {MOST_ROWS} of {len(shown):,} rows."]
            shown = shown.head(MOST_ROWS)
        header = [str(name).replace("_", " ") for name in shown]
        cells = [header, *as_text(shown).to_numpy().tolist()]
        self.add(section, title, *text, cells=cells, files=(file,) if file else (), **parts)

    def csv(self, name: str, table: pd.DataFrame) -> str:
        """Write a table that says whether the speech was synthetic, and return its file's name."""
        path = self.out / (file := f"{quote(name, safe='')}.csv")
        if self.source and self.source.resolve() == path.resolve():
            raise UserError(f"The report would write over {self.source}. Rename or move that file.")
        if table.empty:
            return ""
        if path.exists() and file not in self._recorded():
            raise UserError(
                f"The report would write over {path}, which no report wrote. Move that file, or "
                "choose another folder with --out."
            )
        with (self.out / _RECORD).open("a", encoding="utf-8") as record:
            record.write(f"\n{file}")
        write_table(table.assign(synthetic=table.get("synthetic", self.synthetic)), path)
        self.written.append(file)
        return file

    def write(self, **values: Any) -> None:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["base64"] = lambda data: b64encode(data).decode()
        html = environment.get_template("report.html.j2").render(sections=self.sections, **values)
        (self.out / "report.html").write_text(html, encoding="utf-8")
        self._remove_stale()

    def _remove_stale(self) -> None:
        """Remove what an earlier report wrote here and this one did not, but no user's file."""
        stale = self._recorded() - set(self.written)
        for path in [*self.out.glob("*.csv"), *self.out.glob("figures/*")]:
            if path.relative_to(self.out).as_posix() in stale:
                path.unlink()
        write_atomically(self.out / _RECORD, "\n".join(self.written))

    def _recorded(self) -> set[str]:
        record = self.out / _RECORD
        return set(record.read_text(encoding="utf-8").splitlines() if record.exists() else [])
