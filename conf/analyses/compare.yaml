# Add `listeners: FILE.csv` to rank these listeners by their fit to people.
titles:
  identification: Identification
  abx_before: ABX before training
  abx_after: ABX after training
tested: [identification, abx_before, abx_after]

comparison:
  tasks: [identification, abx_before, abx_after]
  at: {session: [first, 1, last]}

learning: {}
