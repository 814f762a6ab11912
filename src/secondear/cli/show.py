"""Tables on the terminal."""

import shutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def show_table(table: "pd.DataFrame", title: str) -> None:
    """Print to stdout, never cutting a cell short. Columns that do not fit go on below."""
    from secondear.analysis.display import as_text

    text = as_text(table).to_string(index=False, line_width=shutil.get_terminal_size((160, 0))[0])
    print(f"\n{title}\n{text}\n")
