# Sizes for experiments in which GMM-HMMs learn session by session.

# It proves the plumbing, and its numbers mean nothing.
smoke:
  seeds: 1
  synthesis:
    train: {speakers: 2}
    dev: {speakers: 1}
    test: {speakers: 1}
  exposure: {sessions: 2, per_consonant: 4, initial_tokens: 12}

# The sizes of Gong et al. (2015), which are the defaults of `exposure`.
quick: &published
  seeds: 3
  # Synthetic talkers are so alike that one quiet session teaches everything. Noise takes the task
  # off its ceiling; see docs/results.md.
  synthesis:
    train: {speakers: 10, snr: [0, 10]}
    dev: {speakers: 4, snr: [0, 10]}
    test: {speakers: 6, snr: [0, 10]}

paper:
  <<: *published
  seeds: 10
