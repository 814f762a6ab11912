name: Russian
stemmer: russian
phonemes: [p, pʲ, b, bʲ, t, tʲ, d, dʲ, k, kʲ, ɡ, ɡʲ, f, fʲ, v, vʲ, s, sʲ, z, zʲ, ʃ, ʒ, ɕː, x, xʲ,
           ts, tʃ, m, mʲ, n, nʲ, l, lʲ, r, rʲ, j, a, e, i, o, u, ɨ]

voice: ru
wordlist: ru
spelling: "(?=.*[аеёиоуыэюя])[а-яё]{2,}"  # Without a vowel, it is an abbreviation.
# Vowels are labelled broadly, after reduction: unstressed о is a, and unstressed е is i.
labels:
  ɭ: l
  ɭʲ: lʲ
  r ɪ^: rʲ
  tʃʲ: tʃ
  ɕ: ɕː
  ʑ: zʲ
  ɑ: a
  ʌ: a
  ɛ: e
  ɪ: i
  ɵ: o
  y: ɨ
  u": u
  ja: j a
  ju: j u
  j j: j
  j ja: j a
  j ju: j u

vcv:
  consonants: [p, b, t, d, k, ɡ, f, v, s, z, ʃ, ʒ, x, ts, tʃ, m, n, l, r, j]
  vowels: [a, i, u]
  stresses: [initial, final]
  realisations: {i: [ɨ]}  # After ʃ, ʒ and ts.
