# The claims are predictions, and come from no paper.
titles:
  identification: New talkers
tested: [identification]

comparison:
  tasks: [identification]
  at: {session: [first, 1, last]}

figures:
  - name: curves
    title: Identification of new talkers' consonants
    tasks: [identification]
    factor: session
    lines: design

claims:
  - text: Many talkers, interleaved, end ahead of one talker
    task: identification
    only: {session: [last]}
    effects: [{factor: design, of: [interleaved], minus: [one-talker]}]
    expect: above
  - text: After one session, interleaved talkers are ahead of blocked ones
    task: identification
    only: {session: [1]}
    effects: [{factor: design, of: [interleaved], minus: [blocked]}]
    expect: above
  - text: Under ADAPT, interleaved talkers end ahead of blocked ones
    task: identification
    only: {session: [last], strategy: [ADAPT]}
    effects: [{factor: design, of: [interleaved], minus: [blocked]}]
    expect: above
