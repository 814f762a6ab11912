# Sizes for experiments in which listeners learn session by session. `pairs`, `upbringing` and
# `kinds` are for RNN listeners, which are first raised on pairs of the first language's VCVs.

# It proves the plumbing, and its numbers mean nothing.
smoke:
  seeds: 1
  synthesis:
    train: {speakers: 2}
    dev: {speakers: 1}
    test: {speakers: 1}
  exposure: {sessions: 2, per_consonant: 4, initial_tokens: 12, upbringing: {tokens: 300}}
  pairs: {unit: vcv, count: 100}
  kinds:
    cae: {layers: 1, hidden: 32, embedding: 16, batch: 64, autoencoder_epochs: 1, pair_epochs: 1}
    autoencoder: {layers: 1, hidden: 32, embedding: 16, batch: 64, autoencoder_epochs: 1}
    contrastive: {layers: 1, hidden: 32, embedding: 16, batch: 64, pair_epochs: 1}

# The sizes of Gong et al. (2015), which are the defaults of `exposure`.
quick: &published
  seeds: 3
  # Synthetic talkers are so alike that one quiet session teaches everything. Noise takes the task
  # off its ceiling; see docs/results.md.
  synthesis:
    train: {speakers: 10, snr: [0, 10]}
    dev: {speakers: 4, snr: [0, 10]}
    test: {speakers: 6, snr: [0, 10]}
  pairs: {unit: vcv, count: 40000}
  # A decoder gains most by saying the vowels, and comes to the consonant late: so more epochs
  # than on words. Chosen by development average precision.
  kinds:
    cae: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, autoencoder_epochs: 1, pair_epochs: 8, targets_per_input: 4}
    autoencoder: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, autoencoder_epochs: 24}
    contrastive: {layers: 2, hidden: 128, batch: 128, learning_rate: 0.003, adam_betas: [0.8, 0.95], frames_per_step: 2, averaging: 0.1, pair_epochs: 1}

paper:
  <<: *published
  seeds: 10
  kinds:
    cae: {layers: 3, hidden: 400, embedding: 130, batch: 300, autoencoder_epochs: 15, pair_epochs: 3}
