name: Japanese
phonemes: [p, b, t, d, k, ɡ, ts, tɕ, dʑ, ɸ, s, z, ɕ, ç, h, m, n, ɴ, ɾ, j, w,
           pʲ, bʲ, kʲ, ɡʲ, mʲ, nʲ, ɾʲ, a, i, ɯ, e, o, aː, iː, ɯː, eː, oː]
allophones: [ŋ]

voice: ja
wordlist: ja
spelling: "[一-鿿ぁ-ゖァ-ヺー]+"
transliteration: kana
# espeak-ng reads these long vowels as they are spelt.
respellings:
  "(?<=[おこごそぞとどのほぼぽもよょろ])う": ー
  "(?<=[くぐすずつぬふぶぷむゆゅる])う": ー
# ɽʲ is left as it is, which leaves its words out: espeak-ng puts a stray [a] after it.
labels:
  ä: a
  ää: aː
  e̞: e
  e̞e̞: eː
  o̞: o
  o̞o̞: oː
  ɯᵝ: ɯ
  ɯᵝɯᵝ: ɯː
  ɽ: ɾ
  ũ: ɴ
  ĩ: ɴ

vcv:
  consonants: [p, b, t, d, k, ɡ, ts, tɕ, dʑ, ɸ, s, z, ɕ, h, m, n, ɾ, j, w]
  vowels: [a, i, ɯ]
