extends: consonants
title: "Training design: how many talkers, and in what order?"
description: >-
  GMM-HMMs start from {language1}, and have the same amount of training in {language2} consonants from one
  talker, or from eight, interleaved or in blocks. They are tested on new talkers. BLEND retrains on
  all that it has heard, so order can change only its path and not where it ends.

# Short enough for one talker to fill.
exposure: {sessions: 8, per_consonant: 4}

synthesis:
  languages:
    es:
      train: {repeats: 2}

grid:
  design:
    one-talker: {exposure.talkers: 1}
    interleaved: {exposure.talkers: 8}
    blocked: {exposure.talkers: 8, exposure.order: by_talker}
  strategy: [BLEND, ADAPT]

tasks:
  training: null

analysis: training-design

profiles:
  smoke:
    exposure: {sessions: 2}
    synthesis:
      languages:
        es:
          train: {repeats: 1}
    grid:
      design:
        interleaved: {exposure.talkers: 2}
        blocked: {exposure.talkers: 2}
  # Which talker a learner meets matters, so there are more seeds.
  quick:
    seeds: 6
