name: Mandarin
phonemes: [pʰ, p, tʰ, t, kʰ, k, tsʰ, ts, ʈʂʰ, ʈʂ, tɕʰ, tɕ, f, s, ʂ, ɕ, x, m, n, ŋ, ɻ, l, j, w,
           a, i, u, y, ə, ɤ, o, ɨ, ʊ, ɚ, ai, ei, au, ou, ia, iɛ, iou, ua, uo, uə, uai, uei, yɛ]

voice: cmn-latn-pinyin
wordlist: zh
spelling: "[一-鿿]+"
transliteration: pinyin
tone_marks: ɜ  # How espeak-ng writes the digit 3 of a tone in IPA.
labels:
  ph: pʰ
  th: tʰ
  kh: kʰ
  tsh: tsʰ
  ts.h: ʈʂʰ
  ts.: ʈʂ
  tɕh: tɕʰ
  s.: ʂ
  χ: x
  ʐ: ɻ
  ɑ: a
  ɑu: au
  iɑ: ia
  o-: ɤ
  i.: ɨ
  i̪: ɨ
  ər: ɚ
  yæ: yɛ
  yə: y
  yi: y
  onɡ: ʊ ŋ

vcv:
  consonants: [pʰ, p, tʰ, t, kʰ, k, tsʰ, ts, ʈʂʰ, ʈʂ, tɕʰ, tɕ, f, s, ʂ, ɕ, x, m, n, ŋ, ɻ, l, j, w]
  vowels: [a, i, u]
  codes: {a: A55, i: i55, u: u55}  # The level tone.
