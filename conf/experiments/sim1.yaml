title: "Simulation 1: {language2} {target} phones"
description: >-
  After Matusevych et al. (2021). A CAE-RNN is raised on {language1} and {language2} in set ratios, then
  tells apart two {language2} phones, spoken by one speaker between the same neighbours.

sizes: cae

languages: [en, zh]
test_language: zh

exposure: {kind: mixture}
listener: {kind: cae}
baselines:
  no-learning: {kind: downsample}

grid:
  ratio: [100:0, 90:10, 75:25, 50:50, 0:100]

tasks:
  target:
    kind: abx
    unit: phone
    contrasts: [[ɕ, tɕʰ]]
    position: any
    speakers: within
  # Contrasts that both languages have.
  control:
    kind: abx
    unit: phone
    contrasts: [[m, n], [f, s], [pʰ, tʰ], [tʰ, kʰ]]
    position: any
    speakers: within
    required: false
  development: {kind: same_different}
  development_en: {kind: same_different, languages: [en]}

analysis: sim1
