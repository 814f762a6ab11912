"""espeak-ng's C library. It keeps state between calls, so only a child process loads it."""

import ctypes
import ctypes.util
import re
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from secondear.core.errors import UserError

_OLDEST = (1, 51)
# From speak_lib.h.
_SYNCHRONOUS = 2
_OPTIONS = 0x8003  # Phoneme events, in IPA, and no exit on an error.
_UTF8, _PHONEME_CODES = 0x1, 0x100
_RATE, _VOLUME, _PITCH, _RANGE = 1, 2, 3, 4
_LIST_END, _PHONEME = 0, 7
_IPA, _SPACED = 0x2, ord(" ") << 8


class _Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("_place_in_text", ctypes.c_int * 4),
        ("sample", ctypes.c_int),
        ("_user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


class _VoiceEntry(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_char_p) for name in ("name", "languages", "file"))


_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(_Event))


class Utterance(NamedTuple):
    """16-bit samples at the engine's rate, and each phoneme's name and first sample."""

    samples: np.ndarray
    names: list[str]
    starts: list[int]


def version(library: ctypes.CDLL) -> str:
    library.espeak_Info.restype = ctypes.c_char_p
    return str(library.espeak_Info(None).decode())


def load() -> tuple[ctypes.CDLL, bytes | None]:
    """The system's library if it is new enough, or else the packaged one; and its data's path."""
    if name := ctypes.util.find_library("espeak-ng"):
        library = ctypes.CDLL(name)
        if tuple(map(int, re.findall(r"\d+", version(library)))) >= _OLDEST:
            return library, None
    import espeakng_loader

    return ctypes.CDLL(espeakng_loader.get_library_path()), espeakng_loader.get_data_path().encode()


class Espeak:
    """The engine, speaking one language."""

    def __init__(self, voice: str) -> None:
        self._library, data = load()
        library = self._library
        self.rate: int = library.espeak_Initialize(_SYNCHRONOUS, 5000, data, _OPTIONS)
        if self.rate <= 0:
            raise UserError("espeak-ng cannot find its data. Install it again.")
        if library.espeak_SetVoiceByName(voice.encode()):
            raise UserError(f"espeak-ng has no voice '{voice}'. Mend the language's file.")
        if hasattr(library, "espeak_ng_SetRandSeed"):  # From 1.52 the clock seeds it.
            library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        library.espeak_SetParameter(_VOLUME, 50, 0)  # Louder voices would hit its limiter.
        library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        library.espeak_GetCurrentVoice.restype = ctypes.POINTER(_VoiceEntry)
        folder = ctypes.c_char_p()
        library.espeak_Info(ctypes.byref(folder))
        file = library.espeak_GetCurrentVoice().contents.file.decode()
        self._language = Path((folder.value or b"").decode(), "lang", file).read_bytes()
        self._callback = _Callback(self._receive)
        library.espeak_SetSynthCallback(self._callback)

    def transcribe(self, text: str, ipa: bool = True) -> str:
        """A word's phoneme names (or else codes), with stress and tone, joined by spaces."""
        style = _SPACED | (_IPA if ipa else 0)
        pointer = ctypes.c_char_p(text.encode())
        names = self._library.espeak_TextToPhonemes(ctypes.byref(pointer), _UTF8, style)
        return str(names.decode(errors="replace"))

    def set_voice(self, definition: str) -> None:
        """Speak the language with these further lines of a voice file."""
        # The library cuts a path at 60 bytes and lowers its case, so give it a bare name.
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            Path("voice").write_bytes(self._language + b"\n" + definition.encode())
            if self._library.espeak_ng_SetVoiceByFile(b"voice"):
                raise RuntimeError(f"espeak-ng refused this voice:\n{definition}")

    def say(self, text: str, rate: int = 175, pitch: int = 50, span: int = 50) -> Utterance:
        """Speak text or [[phoneme codes]] at `rate` words a minute; 50 is the voice's own pitch."""
        for parameter, value in ((_RATE, rate), (_PITCH, pitch), (_RANGE, span)):
            self._library.espeak_SetParameter(parameter, value, 0)
        self._sound: list[bytes] = []
        self._names: list[str] = []
        self._starts: list[int] = []
        encoded = text.encode()
        size = ctypes.c_size_t(len(encoded) + 1)
        if self._library.espeak_Synth(encoded, size, 0, 1, 0, _UTF8 | _PHONEME_CODES, None, None):
            raise RuntimeError(f"espeak-ng could not say '{text}'.")
        return Utterance(np.frombuffer(b"".join(self._sound), np.int16), self._names, self._starts)

    def _receive(self, samples: int | None, count: int, events: Any) -> int:
        if samples:
            self._sound.append(ctypes.string_at(samples, 2 * count))
        for event in events:
            if event.type == _LIST_END:
                break
            if event.type == _PHONEME:
                self._names.append(event.name.decode(errors="replace"))
                self._starts.append(event.sample)
        return 0


if __name__ == "__main__":
    print(version(load()[0]))
