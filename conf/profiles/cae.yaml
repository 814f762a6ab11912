# Sizes for experiments that raise a CAE-RNN on a mixture of languages.

# About a minute. It proves the plumbing, and its numbers mean nothing.
smoke:
  seeds: 1
  synthesis:
    samples: 1
    train: {speakers: 4, words: 60, tokens_per_word: 8}
    dev: {speakers: 2, words: 30, tokens_per_word: 4}
    test: {speakers: 3, pairs_per_contrast: 4, contexts_per_contrast: 4}
  exposure: {tokens: 300}
  pairs: {count: 300}
  listener: {kind: cae}
  kinds:
    cae: {layers: 1, hidden: 32, embedding: 16, batch: 64, autoencoder_epochs: 1, pair_epochs: 1}
    autoencoder: {layers: 1, hidden: 32, embedding: 16, batch: 64, autoencoder_epochs: 1}
    contrastive: {layers: 1, hidden: 32, embedding: 16, batch: 64, pair_epochs: 1}

# Sized by average precision on development speakers; see docs/results.md.
quick:
  seeds: 3
  synthesis:
    samples: 2
    train: {speakers: 16, words: 1200, tokens_per_word: 12}
    dev: {speakers: 4, words: 300, tokens_per_word: 4}
    test: {speakers: 6}
  exposure: {tokens: 20000}
  pairs: {count: 40000}
  listener: {kind: cae}
  kinds:
    cae: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, autoencoder_epochs: 1, pair_epochs: 1, targets_per_input: 4}
    autoencoder: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, autoencoder_epochs: 6}
    contrastive: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, pair_epochs: 1}

# The sizes of Matusevych et al. (2021). Each synthetic word has enough tokens for 10,000 of them
# to give 100,000 distinct pairs, after matching has cut the slower language.
paper:
  seeds: 1
  synthesis:
    samples: 2
    train: {speakers: 32, words: 600, tokens_per_word: 32}
    dev: {speakers: 4, words: 300, tokens_per_word: 4}
    test: {speakers: 6}
  exposure: {tokens: 10000}
  pairs: {count: 100000}
  listener: {kind: cae}
  kinds:
    cae: {layers: 3, hidden: 400, embedding: 130, batch: 300, autoencoder_epochs: 15, pair_epochs: 3}
