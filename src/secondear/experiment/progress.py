"""Messages and the progress bar, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from secondear.experiment.board import Board, duration

# Names come from users' files, so nothing is read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


@contextmanager
def progress_bar(board: Board) -> Iterator[Callable[[], None]]:
    """Gives a function that refreshes the board and shows it. A log gets a line for each run."""
    columns = BarColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(board.entries))

        def show() -> None:
            ended = board.refresh()
            seconds = board.seconds_left()
            state = f"{board.count('done')}/{len(board.entries)} {board.unit} done"
            state += f", about {duration(seconds)} left" if seconds else ""
            for entry in ended:
                say(f"{entry.state}: {entry.name} ({state})")
            bar.update(task, completed=sum(e.progress for e in board.entries), description=state)

        yield show
