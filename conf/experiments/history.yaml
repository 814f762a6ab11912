extends: sim2
title: "Age of acquisition: {language2} after {language1}"
description: >-
  A CAE-RNN hears {language1} alone for a while, then four stages of {language1} and {language2} in equal
  shares. Late learners have as many {language2} pairs as early ones, and differ in what came before.

exposure: {kind: history}

grid:
  ratio: null
  onset:
    birth: {exposure.ratios: [50:50, 50:50, 50:50, 50:50]}
    early: {exposure.ratios: [100:0, 100:0, 50:50, 50:50, 50:50, 50:50]}
    late: {exposure.ratios: [100:0, 100:0, 100:0, 100:0, 50:50, 50:50, 50:50, 50:50]}

# target, control and development are taken after every stage, for the learning curves.
tasks:
  development_ja: null
  target_final: {kind: abx, unit: word, contrasts: [[ɹ, l]], position: before_vowel, stages: last}
  control_final:
    kind: abx
    unit: word
    contrasts: [[p, t], [p, k], [t, k], [m, n], [b, d]]
    position: before_vowel
    stages: last
    required: false

analysis: history

# Pairs in each stage: a quarter of the profile's.
profiles:
  smoke:
    pairs: {count: 75}
  quick:
    pairs: {count: 10000}
  paper:
    pairs: {count: 25000}
