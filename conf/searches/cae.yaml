# The CAE-RNN's size and training, scored by same-different average precision on the development
# speakers of both languages. No ABX contrast takes part.
experiment: sim2
condition: {ratio: 50:50}
objective: average_precision
trials: 40

space:
  listener.learning_rate: {low: 0.0002, high: 0.01, log: true}
  listener.layers: {low: 1, high: 3}
  listener.hidden: [64, 128, 256]
  listener.embedding: [32, 64, 130]
  listener.batch: [32, 64, 128]

profiles:
  smoke:
    trials: 6
    pruning: {after_trials: 2}
    space:
      listener.layers: null
      listener.hidden: [16, 32]
      listener.embedding: [8, 16]
  paper:
    space:
      listener.hidden: [256, 400, 512]
      listener.batch: [150, 300, 600]
