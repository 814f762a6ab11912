# Facts about IPA letters. Every other file here is a phone set.
vowels: iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒɚɝᵻᵿɿʅ
glides: jwɥ

# Left out of a phone's spelling: stress, tone letters and numbers, syllable breaks, tie bars.
prosody: "ˈˌ˥˦˧˨˩⁰¹²³⁴⁵ꜛꜜ↗↘.‿\u0361\u035c\u200d"
# Left out after a vowel only. The macron stays, as many corpora write length with it.
tones: "\u0300\u0301\u0302\u030b\u030c\u030f\u1dc4\u1dc5\u1dc6\u1dc7\u1dc8\u1dc9"

# Other ways to write the same symbol.
spellings:
  g: ɡ
  ʧ: tʃ
  ʤ: dʒ
  ʦ: ts
  ʣ: dz
  ʨ: tɕ
  ʥ: dʑ
  ꭧ: ʈʂ
  ꭦ: ɖʐ
  tʂ: ʈʂ
  dʐ: ɖʐ
  ":": ː
  ’: ʼ
  ǝ: ə
  ε: ɛ
  α: ɑ
  γ: ɣ
  φ: ɸ
  ɩ: ɪ
  ɷ: ʊ
  ə˞: ɚ
  ɜ˞: ɝ
  "l\u0334": ɫ
  "\u030a": "\u0325" # voiceless, above or below
  "\u030d": "\u0329" # syllabic
  "\u0311": "\u032f" # not syllabic

# Only for suggesting labels when a phone is not found.
classes:
  rhotic: rɹɾɻɽɺʀʁɚɝ
  lateral: lɫɭʎʟɬɮɺ
  liquid: rɹɾɻɽɺʀʁlɫɭʎʟ
  nasal: mɱnɳɲŋɴ
  stop: pbtdʈɖcɟkɡqɢʔ
  fricative: ɸβfvθðszʃʒʂʐɕʑʝxɣχʁħʕhɦ
  sibilant: szʃʒʂʐɕʑ
  glide: jwɥɰʋʍ
  labial: pbmɱɸβfvʋwʍ
  dental: tdnθðsz
  palatal: ʃʒʂʐɕʑcɟɲʝjʎ
  back: kɡŋxɣqɢɴχʁhɦʔ
  close front: iyɪʏɨᵻe
  mid front: eøɛœæ
  central: əɘɵɜɞɐʌɚɝɨʉ
  close back: uɯʊʉoɤ
  mid back: oɤɔʌɒ
  open: aæɐɑɒɶ
