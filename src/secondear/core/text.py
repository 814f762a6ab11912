"""The text of a user's file."""

from pathlib import Path

import webencodings

from secondear.core.errors import UserError

MAX_FILE_BYTES = 512_000_000


class FileError(UserError):
    """A fault in a file, at a line of it unless `line` is 0."""

    def __init__(self, path: Path | str, line: int, message: str) -> None:
        super().__init__(path, line, message)
        self.path, self.line, self.message = str(path), line, message

    def __str__(self) -> str:
        return f"{self.path}{f', line {self.line}' if self.line else ''}: {self.message}"


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large(path)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FileError(path, 0, f"cannot be read: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:  # A pipe has no size to look at beforehand.
        raise too_large(path)
    return data


def too_large(path: Path) -> FileError:
    return FileError(path, 0, f"holds more than the limit of {MAX_FILE_BYTES:,} bytes. Split it.")


def decode(data: bytes, path: Path) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, with every line ended by a line feed."""
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "this is not Unicode text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)
