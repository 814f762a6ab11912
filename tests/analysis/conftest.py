import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text


@pytest.fixture
def texts(monkeypatch):
    """Each figure's words by its name. Nothing is drawn, which is most of a report's time."""
    found = {}

    def save(figure, path, **_):
        found[path.stem] = {text.get_text() for text in figure.findobj(Text)}
        path.write_bytes(b"")

    monkeypatch.setattr(Figure, "savefig", save)
    return found
