name: English
stemmer: english
phonemes: [p, b, t, d, k, ɡ, tʃ, dʒ, f, v, θ, ð, s, z, ʃ, ʒ, h, m, n, ŋ, l, ɹ, w, j,
           i, ɪ, eɪ, ɛ, æ, ɑ, ɔ, oʊ, ʊ, u, ʌ, ə, ɝ, ɚ, aɪ, aʊ, ɔɪ]
allophones: [ɾ, ʔ]

voice: en-us
wordlist: en
spelling: "(?=.*[aeiouy])[a-z]{2,}"  # Without a vowel, it is an abbreviation.
labels:
  iː: i
  uː: u
  ɑː: ɑ
  ɔː: ɔ
  oː: ɔ
  ɜː: ɝ
  ᵻ: ɪ
  ɐ: ə
  n̩: ə n
  əl: ə l
  iə: i ə
  aɪə: aɪ ə
  aɪɚ: aɪ ɚ
  # espeak-ng makes one sound of a vowel and its [ɹ], and adds a second [ɹ] before a vowel.
  ɑːɹ: ɑ ɹ
  ɔːɹ: ɔ ɹ
  oːɹ: ɔ ɹ
  ɛɹ: ɛ ɹ
  ɪɹ: ɪ ɹ
  ʊɹ: ʊ ɹ
  ɑːɹ ɹ: ɑ ɹ
  ɔːɹ ɹ: ɔ ɹ
  oːɹ ɹ: ɔ ɹ
  ɛɹ ɹ: ɛ ɹ
  ɪɹ ɹ: ɪ ɹ
  ʊɹ ɹ: ʊ ɹ
  iə ɹ: ɪ ɹ

vcv:
  consonants: [p, b, t, d, k, ɡ, tʃ, dʒ, f, v, θ, ð, s, z, ʃ, ʒ, h, m, n, ŋ, l, ɹ, w, j]
  vowels: [ɑ, i, u]
  stresses: [initial, final]
  codes: {ɑ: "A:", i: "i:", u: "u:"}
  realisations: {t: [ɾ]}
