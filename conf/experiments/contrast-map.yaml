title: "Contrast map: what {language1} listeners will find hard in {language2}"
description: >-
  Every contrast between two {language2} consonants or two vowels, ranked by how much more a model raised
  on {language1} errs than one raised on {language2}.

# The profiles smoke, quick and paper, from conf/profiles/cae.yaml.
sizes: cae

# The first language, then the second.
languages: [ja, en]
test_language: en

# Pairs of words that are one phone apart, each said by every test voice.
synthesis:
  test: {neighbours: 1500}

exposure: {kind: mixture}
listener: {kind: cae}

grid:
  ratio: [100:0, 0:100]

tasks:
  words: {kind: abx, unit: word, contrasts: all}
  # Phones between the same neighbours cover the contrasts that have too few minimal pairs.
  phones: {kind: abx, unit: phone, contrasts: all, speakers: across, min_group: 1}
  development: {kind: same_different}

analysis: contrast-map

profiles:
  smoke:
    synthesis:
      test: {neighbours: 80}
