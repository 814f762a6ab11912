name: Spanish
stemmer: spanish
phonemes: [p, b, t, d, k, ɡ, tʃ, f, θ, s, x, m, n, ɲ, l, ʎ, ɾ, r, j, w, a, e, i, o, u]
allophones: [β, ð, ɣ, ʝ, ŋ]

voice: es
wordlist: es
spelling: "(?=.*[aeiouáéíóú])[a-záéíóúüñ]{2,}"  # Without a vowel, it is an abbreviation.
labels:
  ɛ: e
  pː: p
  aɪ: a j
  eɪ: e j
  oɪ: o j
  aʊ: a w
  eʊ: e w

vcv:
  consonants: [p, b, t, d, k, ɡ, tʃ, f, θ, s, x, m, n, ɲ, l, ɾ, r, j]
  vowels: [a, i, u]
  stresses: [initial, final]
  codes: {j: J^, r: R2}  # The consonants of "ayer" and "perro".
  realisations: {b: [β], d: [ð], ɡ: [ɣ], j: [ʝ]}
