# Ratios are first language:second language, so 100:0 has never heard the test language.
titles:
  words: Minimal pairs of words
  phones: Phones in context
  words_within: Words, within speakers
  phones_within: Phones, within speakers
  development: Development words
  development_across_speakers: Development words, across speakers
tested: [words, phones]

ranking:
  tasks: [words, phones]
  factor: ratio
  non_native: 100:0
  native: 0:100
  mark: [[ɹ, l]]
