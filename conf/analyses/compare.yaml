# Add `listeners: FILE.csv` to rank these listeners by their fit to people.
titles:
  identification: Identification
  abx_before: ABX before training
  abx_after: ABX after training
  abx_before_within: Before, within speakers
  abx_after_within: After, within speakers
tested: [identification, abx_before, abx_after]

comparison:
  tasks: [identification, training, abx_before, abx_after]
  at: {session: [first, 1, last]}

figures:
  - name: discrimination
    title: Discrimination across speakers, before and after the sessions
    tasks: [abx_before, abx_after]
    factor: listener

learning: {}
