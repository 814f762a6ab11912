"""The files of a corpus: which there are, which audio each describes, and who speaks in it."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from secondear.core.errors import UserError, some
from secondear.core.text import FileError
from secondear.corpus.problems import Problems
from secondear.corpus.settings import ReadSettings

# Best first, for a recording that is there in two formats.
AUDIO = (".wav", ".flac", ".sph", ".nist", ".wv1", ".aiff", ".aif", ".opus", ".ogg", ".oga", ".mp3")
NOT_SPEAKERS = ("wav", "wavs", "audio", "flac", "sound", "sounds", "clips", "recordings")
MAX_DEPTH = 20
MAX_FILES = 2_000_000


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def absolute(path: Path | str) -> Path:
    """Without following links: a folder of links to audio names the speakers itself."""
    return Path(os.path.normpath(Path(path).absolute()))


class Source:
    """A corpus's folder, or one annotation file in it."""

    def __init__(self, path: Path | str, settings: ReadSettings) -> None:
        self.path, self.settings, self.problems = absolute(path), settings, Problems()
        if not self.path.exists():
            raise UserError(f"There is no corpus at {path}: no such file or folder.")
        self.root = self.path if self.path.is_dir() else self.path.parent
        self.audio_root = absolute(self.root / (settings.audio or ""))
        self.name = settings.name or nfc(self.root.name)

    def files(self, *suffixes: str) -> list[Path]:
        """The annotation files with these lower-case suffixes."""
        found = self._tree if self.path == self.root else [self.path]
        return [file for file in found if file.suffix.lower() in suffixes]

    def with_audio(self, files: list[Path]) -> Iterator[tuple[Path, Path]]:
        """Each annotation file with its audio, which is beside it or in a parallel folder."""
        annotated = {name for file in files for name in file.parent.parts}
        used = set()
        for file in files:
            with self.problems.caught(file):
                audio = self._nearest(file.parent.parts, file.stem)
                # Parallel paths differ in folders that hold only audio or only annotation. If
                # they differ in one that holds both, this is another speaker's file of that name.
                ours, theirs = set(file.parent.parts), set(audio.parent.parts)
                if (theirs - ours) & annotated or (ours - theirs) & self._audio_folders:
                    raise _no_audio(file.stem)
                used.add(audio)
                yield file, audio
        if files and self.path == self.root and (idle := sorted(set(self._audio) - used)):
            names = some([os.path.relpath(audio, self.root) for audio in idle])
            self.problems.warn(self.root, 0, f"audio with no annotation is left out: {names}.")

    def audio_named(self, name: str) -> Path:
        """The audio for a name such as `u1`, `u1.wav` or `spk1/u1`."""
        path = PurePosixPath(name.replace("\\", "/"))
        stem = path.stem if path.suffix.lower() in AUDIO else path.name
        audio = self._nearest(path.parent.parts, stem)
        if path.parent.name in self._audio_folders and path.parent.name not in audio.parts:
            raise _no_audio(name)
        return audio

    def audio_at(self, written: str, above: bool = False) -> Path:
        """The audio at a path that a list gives; with `above`, it may start higher up."""
        bases = [self.audio_root, *([*self.root.parents, Path.cwd()] if above else [])]
        # The list and the file system may differ in accents' encoding, and in slashes.
        names = (written, unicodedata.normalize("NFD", written), written.replace("\\", "/"))
        paths = (base / name for base in bases for name in names)
        return absolute(next(filter(os.path.isfile, paths), self.audio_root / written))

    def speaker(self, audio: Path) -> str:
        """The speaker of audio for which the corpus names none: its folder."""
        if pattern := self.settings.speaker_pattern:
            within = nfc(Path(os.path.relpath(audio, self.audio_root)).as_posix())
            if not (match := re.search(pattern, within)) or not match[1]:
                raise FileError(audio, 0, f"speaker_pattern finds no speaker in '{within}'.")
            return match[1]
        folder, above = audio.parent.name, audio.parent.parent.name
        in_chapters = audio.name.startswith(f"{above}-{folder}-")  # speaker/chapter/file
        return nfc(above if in_chapters or folder.lower() in NOT_SPEAKERS else folder)

    def _nearest(self, folders: Sequence[str], stem: str) -> Path:
        for key in _places(folders):
            if found := self._index.get((key, nfc(stem))):
                if len(found) > 1:
                    raise UserError(f"'{stem}' could be any of {some(found)}. Mirror the folders.")
                return found[0]
        raise _no_audio(stem)

    @cached_property
    def _tree(self) -> list[Path]:
        return list(_walk(self.root))

    @cached_property
    def _audio(self) -> list[Path]:
        files = self._tree if self.audio_root == self.root else _walk(self.audio_root)
        audio = [file for file in files if file.suffix.lower() in AUDIO]
        audio.sort(key=lambda file: -AUDIO.index(file.suffix.lower()))
        return list({(file.parent, nfc(file.stem)): file for file in audio}.values())

    @cached_property
    def _audio_folders(self) -> set[str]:
        return {name for audio in self._audio for name in audio.parent.parts}

    @cached_property
    def _index(self) -> dict[tuple[tuple[str, ...], str], list[Path]]:
        """Audio by each of its places and its stem."""
        index = defaultdict(list)
        for audio in self._audio:
            for key in _places(audio.parent.parts):
                index[key, nfc(audio.stem)].append(audio)
        return index


def _places(folders: Sequence[str]) -> list[tuple[str, ...]]:
    """Ways to describe a folder, most telling first: whole, by its end, then by its start."""
    ends = [tuple(folders[at:]) for at in range(len(folders))]
    return ends + [(*folders[:at], "*") for at in reversed(range(len(folders)))] + [()]


def _no_audio(stem: str) -> UserError:
    return UserError(
        f"found no audio named '{stem}' ({some(AUDIO[:3])}, ...). Put it beside its annotation "
        "or in a parallel folder, or name its folder with the `audio` setting."
    )


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.")

    seen, count = set(), 0
    for name, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(name)
        if (real := folder.resolve()) in seen:  # A link back up, or a second link to one folder.
            folders.clear()
            continue
        seen.add(real)
        if len(folder.parts) - len(root.parts) > MAX_DEPTH:
            raise UserError(f"{folder} is nested deeper than the limit of {MAX_DEPTH} folders.")
        if (count := count + len(files)) > MAX_FILES:
            raise UserError(f"{root} holds more than the limit of {MAX_FILES:,} files.")
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (folder / name for name in sorted(files) if not name.startswith((".", "~$")))
