title: "Simulation 2: {language2} {target} words"
description: >-
  After Matusevych et al. (2021). A CAE-RNN is raised on {language1} and {language2} in set ratios, then
  tells apart {language2} words that differ in {target}.

# The profiles smoke, quick and paper, from conf/profiles/cae.yaml.
sizes: cae

languages: [ja, en]
test_language: en

# Each test voice says each word twice, for the within-speaker scores.
synthesis:
  test: {tokens_per_word: 2}

exposure: {kind: mixture}
listener: {kind: cae}
baselines:
  no-learning: {kind: downsample}

grid:
  ratio: [100:0, 90:10, 75:25, 50:50, 0:100]

tasks:
  # For another contrast, change `position` and the control to suit: `any`, and vowels, for vowels.
  target:
    kind: abx
    unit: word
    contrasts: [[ɹ, l]]
    position: before_vowel
  # Contrasts that both languages have. An effect that shows here too is not about [ɹ]-[l].
  control:
    kind: abx
    unit: word
    contrasts: [[p, t], [p, k], [t, k], [m, n], [b, d]]
    position: before_vowel
    required: false
  # How well the development speakers' words are told apart, in each language.
  development: {kind: same_different}
  development_ja: {kind: same_different, languages: [ja]}

analysis: sim2
