"""Tables on the terminal."""

import shutil
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def show_table(table: "pd.DataFrame", title: str, caption: str = "") -> None:
    """Print to stdout, never cutting a cell short. Columns that do not fit go on below."""
    from secondear.analysis.display import as_text

    shown, width = as_text(table), shutil.get_terminal_size((160, 0)).columns
    text = shown.to_string(index=False)
    if len(text.partition("\n")[0]) > width:  # The first column names the rows of every part.
        text = shown.set_index(shown.columns[0]).to_string(line_width=width, index_names=False)
    print("", title, text, *textwrap.wrap(caption, width), "", sep="\n")
