"""Audio that Kaldi and Lhotse give as a shell command. None is ever run."""

import re
import shlex
from pathlib import PurePosixPath

from secondear.core.errors import UserError

# Options that change only the container. Any other (a time range, a rate) changes the audio.
_HARMLESS = {
    "sph2pipe": r"-f (?:wav|rif|sph)|-p|-c [12]",
    "flac": r"-[cds]+|--(?:decode|stdout|silent|totally-silent)",
}
MAX_COMMAND = 5_000


def file_behind(command: str) -> tuple[str, int]:
    """The file, and the channel or 0, that a plain `sph2pipe` or `flac` command decodes."""
    command = command.rstrip("| \t")
    try:
        program, *arguments = shlex.split(command[:MAX_COMMAND])
    except ValueError:
        program, arguments = command, []
    name = PurePosixPath(program).name
    if name in _HARMLESS and len(command) <= MAX_COMMAND and not re.search(r"[|;&<>`$]", command):
        options = rf"(?:(?:{_HARMLESS[name]})\n)*".replace(" ", r"\n?")
        form = rf"{options}(?P<file>[^-\n][^\n]*)\n{options}"
        if match := re.fullmatch(form, lines := "\n".join(arguments) + "\n"):
            channel = re.search(r"(?m)^-c\n?([12])$", lines) if name == "sph2pipe" else None
            return match["file"], int(channel[1]) if channel else 0
    raise UserError(
        f"the audio is a `{name:.40}` command, and commands are never run. Only plain sph2pipe "
        "and flac forms are understood. Write the audio to files, and list those."
    )
