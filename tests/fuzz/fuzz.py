"""Feed a corpus reader damaged files, looking for a traceback or a hang.

    python tests/fuzz/fuzz.py textgrid --seconds 600

Each input is a sample with a few random changes. Every input meets the reader, and one in 20
goes on to become tokens in IPA. A corpus that fails is kept, and the exit status is then 1.
"""

import argparse
import json
import logging
import random
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

from secondear.core.errors import UserError
from secondear.corpus.phones import in_ipa
from secondear.corpus.read import READERS, ReadSettings, examine_corpus
from secondear.corpus.source import Source

CASES = Path(__file__).parents[1] / "cases"
HANG = 5  # CPU seconds
PREFIXES = {"manifest": "csv", "items": "items", "lhotse": "lhotse"}
RECORDING = {"id": "a", "sources": [{"type": "file", "channels": [0], "source": "audio/a.wav"}]}
ALIGNMENT = {"word": [["no", 0.1, 0.2, None]], "phone": [["n", 0.1, 0.1], ["o", 0.2, 0.1]]}
SAID = {"id": "u", "recording_id": "a", "start": 0, "duration": 0.5, "alignment": ALIGNMENT}
# Samples of the forms that the cases lack. Each is put beside audio/a.wav.
SAMPLES = {
    "items": {
        "a.item": "#file onset offset #phone prev-phone speaker\na 0.1 0.3 n # s\na .2 .5 o n s"
    },
    "lhotse": {
        "recordings.jsonl": json.dumps(RECORDING),
        "supervisions.jsonl": json.dumps(SAID | {"speaker": "s", "channel": 0, "text": "no"}),
    },
    "htk": {
        "audio/a.lab": "0 900000 s2 -1.0 n+o -2.0 'no'\n900000 2000000 s3\n///\n0 1 \\303\\243"
    },
    "kaldi": {
        "wav.scp": "a sph2pipe -f wav -p -c 1 audio/a.wav |\nb flac -cds audio/a.wav |",
        "segments": "u a 0 0.3\nv a 0.3 -1 0",
        "utt2spk": "u s\nv t",
        "spk2gender": "s f",
        "reco2file_and_channel": "a x A",
        "phones.txt": "n_B 1\no_E 2",
        "ctm": ";; note\nx A 0.1 0.1 1 0.9\nx A 0.4 0.1 2",
        "text": "u no",
    },
}
PIECES = [
    *(
        piece.encode()
        for piece in "\"'\\\n\r\t ,;.#!|*/<>[]{}=+-_:@0\0\x1c\x85\u2028\ufeffɹ\u0303٣²"
    ),
    *b"-1 -0 1e999 -1e999 1e-999 1e300 nan inf null 99999999999999999999 0.5 sil sp <unk>".split(),
    *b"\xff \xfe\xff \xc3 \\377 /// .. speaker label tier word id line source channel".split(),
]


def corpora(format, folder):
    """Copies of the samples, each with the original bytes of its annotation files."""
    for case in CASES.glob(f"{PREFIXES.get(format, format)}-*"):
        shutil.copytree(case, folder / case.name, ignore=shutil.ignore_patterns("expected.json"))
    if format in SAMPLES:
        shutil.copytree(CASES / "csv-na-labels" / "audio", folder / "sample" / "audio")
        for name, text in SAMPLES[format].items():
            (folder / "sample" / name).write_text(text)
    return {
        corpus: {f: f.read_bytes() for f in sorted(corpus.rglob("*")) if is_annotation(f)}
        for corpus in sorted(folder.iterdir())
    }


def is_annotation(file):
    return (
        file.is_file() and file.suffix.lower() not in (".wav", ".txt")
    ) or file.name == "phones.txt"


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        parts = re.split(rng.choice([rb"([\s,;\"]+)", rb"(\n)", rb"([0-9.]+)", rb"(?s)(.)"]), data)
        at, other = rng.randrange(len(parts)), rng.randrange(len(parts))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(1), parts[other]])
        match rng.choices(range(6), [10, 6, 4, 3, 1, 1])[0]:
            case 0:
                parts[at] = piece
            case 1:
                parts.insert(at, piece)
            case 2:
                del parts[at : at + rng.randint(1, 4)]
            case 3:
                parts[at], parts[other] = parts[other], parts[at]
            case 4:
                del parts[at:]
            case 5:  # Long runs find patterns that backtrack.
                parts.insert(at, piece * (rng.choice([300, 50_000]) // max(len(piece), 1)))
        data = b"".join(parts)[:100_000]
    return data


def attempt(format, corpus, whole):
    settings = ReadSettings(format=format)
    with suppress(UserError):
        if whole:
            in_ipa(examine_corpus(corpus, settings).tokens)
        elif files := READERS[format].find(source := Source(corpus, settings)):
            READERS[format].read(source, files)


def hung(*_):
    raise SystemExit("hang")  # Not an Exception, which a reader might catch.


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="+", choices=READERS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable()
    warnings.simplefilter("error")
    signal.signal(signal.SIGVTALRM, hung)
    rng, runs, failures = random.Random(given.seed), 0, set()
    with tempfile.TemporaryDirectory() as folder:
        samples = [(f, *c) for f in given.formats for c in corpora(f, Path(folder, f)).items()]
        stop = time.monotonic() + given.seconds
        while time.monotonic() < stop:
            format, corpus, files = rng.choice(samples)
            file, original = rng.choice(list(files.items()))
            file.write_bytes(mutated(original, rng))
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
            try:
                attempt(format, corpus, whole=(runs := runs + 1) % 20 == 0)
            except (Exception, SystemExit) as error:
                frames = traceback.extract_tb(error.__traceback__)
                place = next(
                    f"{f.filename}:{f.lineno}" for f in frames[::-1] if "secondear" in f.filename
                )
                if place not in failures:
                    failures.add(place)
                    kept = shutil.copytree(corpus, tempfile.mkdtemp(), dirs_exist_ok=True)
                    print(f"{place}: {error!r:.200} on {file.name} in {kept}", flush=True)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            file.write_bytes(original)
    seconds = time.process_time()
    names = " and ".join(given.formats)
    print(f"{names}: {runs:,} inputs in {seconds:.0f} CPU s, {len(failures)} failure(s)")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
