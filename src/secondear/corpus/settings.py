"""How to read a corpus. The defaults suit nearly all."""

import re
from typing import Literal

from pydantic import Field, field_validator

from secondear.core.settings import Settings

Format = Literal["manifest", "kaldi", "textgrid", "lhotse", "timit", "buckeye", "htk", "items"]


class ReadSettings(Settings):
    # Starts every token's id. By default, the name of the corpus's folder.
    name: str | None = None
    # By default, recognised from the files.
    format: Format | None = None
    # Where the audio is, if not within the corpus's folder; relative to that folder.
    audio: str | None = None
    # TextGrid tiers. By default, recognised from their names.
    word_tier: str | None = None
    phone_tier: str | None = None
    # The channel of audio for which the corpus names none: from 1, or 0 for the mean of all.
    channel: int = Field(default=0, ge=0, le=1024)
    # A regular expression whose group finds the speaker in the audio's path within the corpus.
    speaker_pattern: str | None = None
    # For `in_ipa`: auto, ipa, a table in conf/phones, or the path of a table with label and ipa.
    phone_set: str = "auto"
    # Further labels that are not speech, and labels that are speech whatever they look like.
    silences: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    @field_validator("speaker_pattern")
    @classmethod
    def _has_a_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and re.compile(pattern).groups != 1:
                raise ValueError("needs one group in brackets, such as ^([^_]+)_")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return pattern
