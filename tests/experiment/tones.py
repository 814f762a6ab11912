"""Tiny corpora in which each phone is a tone. They are made up, and are not speech."""

import numpy as np
import soundfile
from praatio import textgrid

PITCHES = {"a": 700, "i": 300, "u": 450, "ɹ": 1200, "l": 1500, "p": 2100, "t": 2800, "k": 3600}
WORDS = ["ɹak", "lak", "ɹit", "lit", "pat", "tap", "kup", "tik", "pik", "kat", "ɹup", "lup"]


def write_corpus(folder, speakers, words=WORDS, repeats=4, seed=0):
    """A folder of WAVs and TextGrids for each speaker, with about 14 s of words."""
    random = np.random.default_rng(seed)
    for speaker in speakers:
        scale, sound, now = random.uniform(0.93, 1.07), [], 0
        tiers = {"words": [], "phones": []}
        for word in random.permutation(words * repeats):
            sound.append(np.zeros(800))
            now = began = now + 800
            for phone in word:
                size = 160 * random.integers(8, 13)
                sound.append(0.3 * np.sin(np.arange(size) * PITCHES[phone] * scale * np.pi / 8000))
                tiers["phones"].append((now / 16000, (now + size) / 16000, phone))
                now += size
            tiers["words"].append((began / 16000, now / 16000, str(word)))
        (folder / speaker).mkdir(parents=True)
        samples = np.concatenate(sound) + random.normal(0, 0.02, now)
        soundfile.write(folder / speaker / "take.wav", samples, 16000)
        grid = textgrid.Textgrid()
        for name, intervals in tiers.items():
            grid.addTier(textgrid.IntervalTier(name, intervals, 0, now / 16000))
        grid.save(str(folder / speaker / "take.TextGrid"), "long_textgrid", True)
    return folder
