# Add `listeners: FILE.csv` to fit the weight to people.

# Every weight of a strategy has the same trained model, which the mixed model would not know.
tested: []

comparison:
  tasks: [identification]
  at: {session: [first, 1, 4, last]}

learning:
  categories: [p, b, t, d, k, g, tʃ, f, θ, s, x, m, n, ɲ, l, ɾ, r, j]
  weight: {factor: first_language_weight, fixed: [0, 1]}
