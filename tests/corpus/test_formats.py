import gzip
import json

import pytest

from secondear.core.errors import UserError
from secondear.corpus.formats.commands import file_behind
from secondear.corpus.items import read_items
from secondear.corpus.read import read_corpus
from tests.corpus.corpora import PHONES, WORDS, read, rows, write

KALDI = {"wav/r.wav": (1, 2, 8000), "wav.scp": "r wav/r.wav", "utt2spk": "u al\nv bo"}
KALDI |= {"segments": "u r 0 0.4\nv r 0.4 1", "spk2gender": "al m\nbo f"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/opt/kaldi/sph2pipe -f wav -p -c 2 /data/a.sph |", ("/data/a.sph", 2)),
        ("sph2pipe a.wv1 -f rif|", ("a.wv1", 0)),
        ("flac -c -d -s 'my data/a.flac' |", ("my data/a.flac", 0)),
        ("flac -cds 1 |", ("1", 0)),
    ],
)
def test_a_decoding_command_is_a_file(command, expected):
    assert file_behind(command) == expected


@pytest.mark.parametrize(
    "command",
    ["sph2pipe -t 1:2 a.sph |", "flac -cds a.flac | sox - -r 8k - |", "flac --skip=9 -cd a.flac |"],
)
def test_a_command_that_changes_the_audio_is_refused(command):
    with pytest.raises(UserError, match=f"`{command.split()[0]}` command"):
        file_behind(command)


def test_a_command_is_never_run(tmp_path):
    files = KALDI | {"wav.scp": f"r touch {tmp_path}/ran |", "words.ctm": "u 1 0.1 0.2 no"}
    with pytest.raises(UserError, match=r"wav.scp, line 1: the audio is a `touch` command"):
        read(tmp_path, files)
    assert not (tmp_path / "ran").exists()


def test_a_ctm_keyed_by_recording_finds_its_speakers(tmp_path):
    ctm = ";; by recording\nr 1 0.1 0.2 no 0.98\nr 1 0.5 0.2 me 0.5"
    tokens = read(tmp_path, KALDI | {"text": "u no\nv me", "ctm": ctm})
    said = rows(tokens, "word", ["speaker", "sex", "label", "start", "channel"])
    assert said == [("al", "m", "no", 0.1, 0), ("bo", "f", "me", 0.5, 0)]


def test_two_sides_of_a_call_in_a_recipes_folder(tmp_path):
    lists = {
        "wav.scp": "ra sph2pipe -f wav -c 1 wav/r.wav |\nrb sph2pipe -f wav -c 2 wav/r.wav |",
        "reco2file_and_channel": "ra r A\nrb r B",
        "segments": "u ra 0 1\nv rb 0 1",
        "utt2spk": "u al\nv bo",
        "phones.txt": "sil 1\nn_B 2\nm_S 3",
        "phones.ctm": "r A 0 0.1 1\nr A 0.1 0.1 2\nr B 0.1 0.1 3",
    }
    write(tmp_path, {f"data/train/{k}": v for k, v in lists.items()} | {"wav/r.wav": (1, 2, 8000)})
    said = rows(read_corpus(tmp_path / "data/train"), "phone", ["speaker", "channel", "label"])
    assert said == [("al", 1, "n"), ("bo", 2, "m")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "no alignments"),
        ({"words.ctm": "w 1 0 0.1 no"}, "line 1: 'w' is not an utterance"),
        ({"words.ctm": "u 1 0.5 0.1 no"}, "past the end of the segment"),
        ({"words.ctm": "u 1 0 0.1 no\nu 1 0.1 no"}, "line 2: expected"),
        ({"phones.ctm": "u 1 0 0.1 17"}, "phones.txt"),
        ({"ctm": "u 1 0 0.1 a"}, "could be either"),
        ({"words.ctm": "r 1 0.5 0.1 no", "segments": "u r 0 1\nv r 0.4 1"}, "2 speakers"),
        ({"words.ctm": "u 1 0 0.1 no", "utt2spk": "u al"}, "'v' is not in utt2spk"),
    ],
)
def test_refuses_an_unclear_kaldi_directory(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, KALDI | change)


@pytest.mark.parametrize(
    "labels",
    [
        "1000000 2000000 sil-n+o -5.5 no\n2000000 3000000 n-o+sil -7\n///\n0 3000000 x",
        "1000000 1500000 s2 -1 n -2 no\n1500000 2000000 s3 -1\n2000000 3000000 s2 -1 o -1",
        '0.1\t0.2\t"n"\tno\n0.2\t0.3\to',
    ],
    ids=["triphones and alternatives", "states", "seconds"],
)
def test_htk_labels(tmp_path, labels):
    tokens = read(tmp_path, {"al/a.wav": 1, "al/a.lab": labels})
    assert (rows(tokens, "word"), rows(tokens, "phone")) == (WORDS, PHONES)


def test_a_master_label_file_to_each_level(tmp_path):
    files = {"al/a.wav": 1, "bo/a.wav": 1}
    files["words.mlf"] = '#!MLF!#\n"*/bo/a.rec"\n1000000 3000000 \\\'n\\303\\243\n.\n'
    files["phones.mlf"] = '#!MLF!#\n"*bo/a.lab"\n1000000 3000000 ax-h\n.\n'
    said = rows(read(tmp_path, files), "word", ["speaker", "label", "pronunciation"])
    assert said == [("bo", "'nã", "ax-h")]
    with pytest.raises(UserError, match="line 2: 'a' could be any of"):
        read(tmp_path, {"words.mlf": files["words.mlf"].replace("bo/", "")})
    with pytest.raises(UserError, match="closing full stop"):
        read(tmp_path, {"words.mlf": files["words.mlf"][:-2]})


def test_festival_labels_and_bare_transcripts(tmp_path):
    files = {"al/wav/a.wav": 1, "al/lab/a.lab": "#\n0.1 125 pau\n0.2 125 n\n0.3 125 o"}
    assert rows(read(tmp_path, files), "phone") == PHONES
    with pytest.raises(UserError, match="Align it first"):
        read(tmp_path, {"al/lab/a.lab": "no times here"})


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_timit_whose_audio_was_resampled(tmp_path, rate):
    files = {"fabc0/a.wav": (1, 1, rate), "fabc0/a.wrd": "1600 4800 no"}
    files["fabc0/a.phn"] = "0 1600 h#\n1600 3200 n\n3200 4800 o\n4800 15990 h#"
    tokens = read(tmp_path, files)
    assert (rows(tokens, "word"), rows(tokens, "phone"), set(tokens.sex)) == (WORDS, PHONES, {"f"})


SOURCE = {"type": "file", "channels": [0, 1], "source": "r.wav"}
RECORDING = {"id": "r", "sources": [SOURCE], "sampling_rate": 8000}
SAID = {"id": "u", "recording_id": "r", "start": 0.05, "duration": 0.5, "channel": 1}
SAID |= {"speaker": "al", "gender": "Male", "text": "no no"}
ALIGNED = SAID | {
    "alignment": {
        "word": [{"symbol": "no", "start": 0.1, "duration": 0.2}],
        "phone": [["n", 0.1, 0.1, None], ["o", 0.2, 0.1, 0.9]],
    }
}
CUT = {"id": "c", "start": 0.05, "recording": RECORDING, "supervisions": [ALIGNED | {"start": 0}]}


@pytest.mark.parametrize(
    "files",
    [
        {"x_recordings.json": json.dumps([RECORDING]), "x_supervisions.jsonl": json.dumps(ALIGNED)},
        {"cuts.jsonl.gz": gzip.compress(f"{json.dumps(CUT)}\n".encode() * 2)},
    ],
)
def test_lhotse_manifests(tmp_path, files):
    tokens = read(tmp_path, files | {"r.wav": (1, 2, 8000)})
    assert (rows(tokens, "word"), rows(tokens, "phone")) == (WORDS, PHONES)
    assert rows(tokens, "word", ["speaker", "sex", "channel"]) == [("al", "m", 2)]


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (json.dumps(CUT | {"supervisions": [SAID]}), "no word or phone alignment"),
        (json.dumps(CUT | {"recording": RECORDING | {"transforms": [{"name": "Speed"}]}}), "Speed"),
        (json.dumps(CUT).replace('"file"', '"url"'), "of type 'url'"),
        ('{"x":' * 100_000, "line 1: is not a plain cut"),
    ],
    ids=["unaligned", "perturbed", "remote", "nested"],
)
def test_refuses_cuts_that_are_not_the_recording(tmp_path, cut, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, {"cuts.jsonl": cut, "r.wav": (1, 2, 8000)})


def test_a_manifest_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("secondear.corpus.formats.lhotse.MAX_FILE_BYTES", 10_000)
    with pytest.raises(UserError, match="holds more than the limit"):
        read(tmp_path, {"cuts.jsonl.gz": gzip.compress(b" " * 10_001)})


def test_unaligned_supervisions_are_words_only_if_all_are(tmp_path):
    word, sentence = (
        SAID | {"start": 0, "text": "好"},
        SAID | {"id": "v", "text": "你好吗", "duration": 4},
    )
    files = {"cuts.jsonl": json.dumps(CUT | {"supervisions": [word]}), "r.wav": (5, 2, 8000)}
    assert rows(read(tmp_path, files), "word") == [("好", 0.05, 0.55)]
    with pytest.raises(UserError, match="no word or phone alignment for u, v"):
        read(tmp_path, {"cuts.jsonl": json.dumps(CUT | {"supervisions": [word, sentence]})})


def test_an_item_file(tmp_path):
    text = "#file onset offset #phone prev-phone next-phone speaker\n\n"
    text += "a 0.1 0.4 NA k t 01\r\na 0.2 0.5 t NA SIL 01\n"
    tokens = read(tmp_path, {"wav/a.wav": 1, "dev.item": text})
    said = rows(tokens, "phone", ["speaker", "previous", "label", "next", "end"])
    assert said == [("01", "k", "NA", "t", 0.4), ("01", "NA", "t", "#", 0.5)]
    items = read_items(tmp_path / "dev.item")
    assert (list(items)[:4], list(items.index)) == (["file", "onset", "offset", "#phone"], [3, 4])
    for bad in ("a 0.1 0.4 t", "a 0.4 0.1 t k t 01", "a nan 1 t k t 01", "a x 1 t k t 01"):
        with pytest.raises(UserError, match="line 5"):
            read_items(write(tmp_path, {"dev.item": text + bad}) / "dev.item")
