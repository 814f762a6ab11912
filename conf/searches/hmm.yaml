# The GMM-HMM's size and adaptation, scored by identification of development speakers' consonants
# after the last session. To fit people instead, add:
#   --set search.objective=listeners --set search.listeners=listeners.csv
experiment: consonants
condition: {strategy: ADAPT}
objective: accuracy
trials: 40

tasks:
  development: {kind: identification, per_consonant: 20}

space:
  listener.components: {low: 1, high: 16, log: true}
  listener.frames_per_component: {low: 25.0, high: 400.0, log: true}
  listener.variance_floor: {low: 0.001, high: 0.3, log: true}
  listener.tau: {low: 1.0, high: 200.0, log: true}
  listener.adapt: [[means], [means, weights], [means, variances, weights]]

profiles:
  smoke:
    trials: 4
    pruning: {after_trials: 2}
