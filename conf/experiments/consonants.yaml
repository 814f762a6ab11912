title: "{language1} listeners learn {language2} consonants"
description: >-
  After Gong, Cooke and García Lecumberri (2015). GMM-HMMs start from {language1}, and learn to
  identify {language2} consonants between vowels session by session, by six strategies.

# The profiles smoke, quick and paper, from conf/profiles/hmm.yaml.
sizes: hmm

# The first language, then the second.
languages: [zh, es]
test_language: es

inventory:
  zh:
    consonants: [pʰ, p, tʰ, t, kʰ, k, tsʰ, ts, ʈʂʰ, ʈʂ, tɕʰ, tɕ, f, s, ʂ, ɕ, x, m, n, ŋ, ɻ, l, j, w]
    vowels: [a, i, u]
  es:
    consonants: [p, b, t, d, k, g, tʃ, f, θ, s, x, m, n, ɲ, l, ɾ, r, j]
    vowels: [a, i, u]

synthesis:
  languages:
    zh:
      train: {speakers: 17}

exposure: {kind: sessions}
listener: {kind: hmm}

grid:
  strategy: [BLEND, ADAPT, SEPARATE, PAR-BLEND, PAR-ADAPT, PAR-SEPARATE]

tasks:
  identification: {kind: identification, per_consonant: 20}
  # Each session's own tokens, before the listener has learnt from them.
  training: {kind: identification, source: next_stage}

analysis: consonants

profiles:
  smoke:
    synthesis:
      languages:
        zh:
          train: {speakers: 2}
