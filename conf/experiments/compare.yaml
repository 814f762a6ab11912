# On aligned natural speech:
#   secondear run compare --train ja=PATH --train en=PATH --test en=PATH
extends: consonants-natural
title: "Listeners compared: {language1} ears on {language2} consonants"
description: >-
  Every listener starts from {language1}, is taught the same {language2} VCVs session by session, and takes
  the same tasks. GMM-HMMs discriminate by their posteriors. The others keep their percepts as they
  are, and identify by the exemplars that they have been taught.

# Every listener's features are normalised by speaker, so that this does not decide the ranking.
kinds:
  hmm:
    front_end: {normalisation: speaker}

# Enough tokens of each VCV to make the RNNs' pairs.
synthesis:
  languages:
    ja:
      train: {repeats: 3}

# Or prototypes.
categories: {rule: exemplars}

grid:
  strategy: null
  # Add a pretrained model with: --set 'grid.listener={wav2vec2: {kind: huggingface}}'
  listener:
    hmm: {kind: hmm}
    cae: {kind: cae}
    autoencoder: {kind: autoencoder}
    contrastive: {kind: contrastive}
    mfcc: {kind: mfcc}
    downsample: {kind: downsample}

tasks:
  # Every pair of consonants with the same vowels and stress, before the sessions and after them.
  abx_before: {kind: abx, unit: vcv, contrasts: consonants, stages: first}
  abx_after: {kind: abx, unit: vcv, contrasts: consonants, stages: last}

analysis: compare

# ABX across speakers needs two.
profiles:
  smoke:
    synthesis:
      test: {speakers: 2}
      languages:
        ja:
          train: {repeats: 1}
