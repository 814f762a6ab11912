"""`secondear corpus check` and `secondear corpus export`."""

import io
import re
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from secondear.core.errors import NoTrialsError, UserError, some

if TYPE_CHECKING:
    from secondear.core.tokens import Tokens
    from secondear.corpus.read import Reading, ReadSettings

app = typer.Typer(help="Check a corpus, or list its words and phones.", no_args_is_help=True)

EXPORTED = ["audio", "speaker", "tier", "label", "start", "end"]
SPEAKERS_SHOWN = 40
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="How to read it: format, audio, word_tier, phone_tier, channel, speaker_pattern, "
        "phone_set, or lists (a,b) for silences and keep.",
    ),
]


@app.command()
def check(
    paths: Annotated[list[Path], typer.Argument(help="Corpora. Several are also compared.")],
    contrast: Annotated[
        list[str] | None,
        typer.Option(help="Two IPA phones, as p-b: show their minimal pairs and triplets."),
    ] = None,
    changes: Changes = None,
) -> None:
    """List every problem, then what the corpus holds. Exits with 1 if any is an error."""
    from secondear.corpus.bandwidth import bandwidth_warnings
    from secondear.corpus.read import examine_corpus

    settings, contrasts = read_settings(changes), [_contrast(text) for text in contrast or []]
    _write_utf8()
    corpora, failed = {}, False
    for path in paths:
        try:
            reading = examine_corpus(path, settings)
            failed |= not _report(reading, path, settings.phone_set)
            if len(reading.tokens):
                corpora[str(path)] = reading.tokens
                for phones in contrasts:
                    failed |= not _report_contrast(reading.tokens, phones, settings.phone_set)
        except UserError as error:
            print(f"error: {error}", file=sys.stderr)
            failed = True
    for warning in bandwidth_warnings(corpora):
        print(f"warning: {warning}", file=sys.stderr)
    raise typer.Exit(int(failed))


@app.command()
def export(
    path: Annotated[Path, typer.Argument(help="A corpus.")],
    every_column: Annotated[
        bool, typer.Option("--all", help="Add ids, pronunciations, neighbours and free columns.")
    ] = False,
    ipa: Annotated[bool, typer.Option("--ipa", help="Write the phones in IPA.")] = False,
    changes: Changes = None,
) -> None:
    """Write the words and phones to stdout as CSV, which is itself a manifest."""
    from secondear.core.tables import write_table
    from secondear.corpus.phones import in_ipa
    from secondear.corpus.read import read_corpus

    settings = read_settings(changes)
    tokens = read_corpus(path, settings)
    tokens = in_ipa(tokens, settings.phone_set) if ipa else tokens
    # Without these, the manifest would be read back as other speech than it is.
    needed = [name for name in ("channel", "synthetic") if tokens[name].any()]
    others = [name for name in tokens if name not in EXPORTED] if every_column else needed
    _write_utf8()
    write_table(tokens[EXPORTED + others].round({"start": 7, "end": 7}), sys.stdout)


def _report(reading: "Reading", path: Path, phone_set: str) -> bool:
    from secondear.corpus.summary import by_speaker, describe

    for problem in reading.problems:
        print(f"{problem.severity}: {problem}", file=sys.stderr)
    errors, warnings = (len(reading.problems.of(kind)) for kind in ("error", "warning"))
    print(f"{path} ({reading.format}): {errors:,} error(s), {warnings:,} warning(s)")
    if len(reading.tokens):
        for heading, text in describe(reading, phone_set).items():
            _say(heading, text)
        speakers = by_speaker(reading.tokens)
        print(
            "",
            speakers.to_string(index=False, max_rows=SPEAKERS_SHOWN, float_format="%.1f"),
            "",
            sep="\n",
        )
    return not errors


def _report_contrast(tokens: "Tokens", phones: tuple[str, str], phone_set: str) -> bool:
    from secondear.core.settings import validate
    from secondear.corpus.phones import in_ipa
    from secondear.tasks.abx import AbxTask

    tokens, name, scored = in_ipa(tokens, phone_set), "[{}]-[{}]".format(*phones), False
    reasons: dict[str, list[str]] = {}
    for unit in ("word", "phone"):
        for speakers in ("across", "within"):
            heading = f"{name} in {unit}s, {speakers} speakers"
            given = {"contrasts": [phones], "unit": unit, "speakers": speakers, "max_listed": 1}
            try:
                trials = validate(AbxTask, given, "--contrast").trials(tokens)
            except NoTrialsError as error:
                print(f"{heading}: no triplets\n")
                reasons.setdefault(str(error), []).append(f"{unit}s {speakers} speakers")
                continue
            scored, counts = True, trials.counts.drop(columns=["contrast", "in_score"])
            counts = counts.rename(columns={"pairs": "pairs" if unit == "word" else "contexts"})
            print(heading, counts.to_string(index=False), sep="\n")
            if unit == "word":
                cells = trials.tables["cells"]
                pairs = cells[cells.speakers == speakers].groupby("pair").triplets.sum()
                listed = [f"{pair} {n:,}" for pair, n in pairs.sort_values(ascending=False).items()]
                _say("Minimal pairs", some(listed, 100))
            print()
    for reason, designs in reasons.items():
        level = f"warning, only for {' and '.join(designs)}" if scored else "error"
        print(f"{level}: {reason}", file=sys.stderr)
    return scored


def _say(heading: str, text: str) -> None:
    """A heading and its list, broken into lines only between entries."""
    entries = re.sub(r"(?<!,) ", "\xa0", text)
    lines = textwrap.wrap(entries, 76, break_on_hyphens=False)
    print(f"  {heading:<20}" + f"\n{'':22}".join(lines).replace("\xa0", " "))


def _contrast(text: str) -> tuple[str, str]:
    phones = re.split(r"[-–,\s]+", text.strip())
    if len(phones) != 2 or not all(phones):
        raise UserError(f"--contrast needs two IPA phones, such as p-b, not '{text}'.")
    return phones[0], phones[1]


def read_settings(changes: list[str] | None) -> "ReadSettings":
    from secondear.core.settings import validate
    from secondear.corpus.read import ReadSettings

    given: dict[str, Any] = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise UserError(f"--set needs KEY=VALUE, not '{change}'.")
        given[key] = value.split(",") if key in ("silences", "keep") else value
    return validate(ReadSettings, given, "--set")


def _write_utf8() -> None:
    """IPA must survive a pipe whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
