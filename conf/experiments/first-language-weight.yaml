# To fit the weight to people, add: --set analysis.listeners=listeners.csv
extends: consonants

title: "How much the first language weighs"
description: >-
  The parallel strategies add the initial model's log-likelihood, times a weight, to the trained
  model's. A weight of 0 is the plain strategy, and 1 is the parallel one of Gong, Cooke and García
  Lecumberri (2015). The trained models are those of the experiment `consonants`.

grid:
  strategy: [PAR-BLEND, PAR-ADAPT, PAR-SEPARATE]
  first_language_weight: [0, 0.125, 0.25, 0.5, 1, 2, 4, 8]

analysis: first-language-weight
