# Meant for aligned natural speech, from which the VCVs are cut:
#   secondear run consonants-natural --train ja=PATH --train en=PATH --test en=PATH
title: "{language1} listeners learn {language2} consonants"
description: >-
  The design of Gong, Cooke and García Lecumberri (2015), for another pair of languages. GMM-HMMs
  start from {language1}, and learn to identify {language2} consonants between vowels.

sizes: hmm

languages: [ja, en]
test_language: en

# The consonants of which 45 minutes of Japanese words, and 90 of English sentences, have enough
# tokens between vowels. All vowels count as contexts.
inventory:
  ja:
    consonants: [b, d, dʑ, h, j, k, m, n, s, t, ts, tɕ, w, z, ɕ, ɡ, ɾ]
  en:
    consonants: [b, d, f, k, l, m, n, p, s, t, v, z, ɹ, ʃ]

exposure: {kind: sessions}
listener: {kind: hmm}

grid:
  strategy: [BLEND, ADAPT, SEPARATE, PAR-BLEND, PAR-ADAPT, PAR-SEPARATE]

tasks:
  identification: {kind: identification, per_consonant: 20}
  training: {kind: identification, source: next_stage}

analysis: consonants-natural
