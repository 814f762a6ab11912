title: "Simulation 3: {language1} words by edit distance"
description: >-
  After Matusevych et al. (2021). A CAE-RNN is raised on {language1} and {language2} in set ratios, then
  tells apart {language1} words that differ in one to four phones. A probe asks how far apart it keeps
  the two languages.

sizes: cae

languages: [ru, en]
test_language: ru

# One sample of each language, and five initialisations.
seeds: 5
synthesis:
  samples: 1
  test: {words: 5000}
  languages:
    ru:
      test: {neighbours: 300}

exposure: {kind: mixture}
listener: {kind: cae}
baselines:
  no-learning: {kind: downsample}

grid:
  ratio: [100:0, 75:25, 50:50, 25:75, 10:90, 0:100]

tasks:
  target: {kind: abx_neighbours, other_language: en}
  probe: {kind: probe, languages: [ru, en], required: false}
  development: {kind: same_different}
  development_en: {kind: same_different, languages: [en]}

analysis: sim3

profiles:
  smoke:
    seeds: 1
    synthesis:
      test: {words: 150}
      languages:
        ru:
          test: {neighbours: 30}
