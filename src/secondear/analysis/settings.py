"""What a report shows and tests."""

from pathlib import Path

from secondear.core.settings import Settings


class Analysis(Settings):
    """With no settings, a report plots and tests every task against the experiment's factors."""

    formula: str | None = None
    listeners: Path | None = None
