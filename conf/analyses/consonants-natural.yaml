# Learning over sessions, for any languages, inventory and number of sessions.
titles:
  identification: The test set
tested: [identification]

learning:
  sessions_per_day: 1

claims:
  - text: Training raises identification (post-test minus pre-test)
    task: identification
    only: {session: [first, last]}
    effects: [{factor: session, of: [last], minus: [first]}]
    expect: above
  - text: After one session, SEPARATE is behind the strategies that keep the first language
    task: identification
    only: {session: [1]}
    effects: [{factor: strategy, of: [SEPARATE], minus: [BLEND, ADAPT]}]
    expect: below
