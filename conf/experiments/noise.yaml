extends: sim2
title: "{language2} {target} words in noise"
description: >-
  Models of Simulation 2, raised in quiet, tell {language2} words apart in speech-shaped noise.

grid:
  ratio: [100:0, 50:50, 0:100]

# Any task takes `snr`, in dB, and `noise`: speech_shaped, white, or an audio file.
tasks:
  target: {snr: [quiet, 20, 10, 0]}
  control: {snr: [quiet, 20, 10, 0]}
  development: null
  development_ja: null

analysis: noise
