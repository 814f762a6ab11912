# Ratios are first language:second language, so 100:0 has never heard the test language.
titles:
  words: Minimal pairs of words
  phones: Phones in context
tested: [words, phones]

ranking:
  tasks: [words, phones]
  factor: ratio
  non_native: 100:0
  native: 0:100
  mark: [[ɹ, l]]
