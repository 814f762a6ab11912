"""Tables on the terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def show_table(table: "pd.DataFrame", title: str) -> None:
    """Print to stdout, never cutting a cell short."""
    from secondear.analysis.display import as_text

    print(f"\n{title}\n{as_text(table).to_string(index=False)}\n")
