# Gong, Cooke and García Lecumberri (2015). Add `listeners: FILE.csv` to compare with people.
published: gong-2015

titles:
  identification: The test set
tested: [identification]

claims:
  - text: Training raises identification (post-test minus pre-test)
    task: identification
    only: {session: [first, last]}
    effects: [{factor: session, of: [last], minus: [first]}]
    expect: above
  - text: Most of the gain comes in four sessions (session 4 minus the mean of pre- and post-test)
    task: identification
    only: {session: [first, 4, last]}
    effects: [{factor: session, of: [4], minus: [first, last]}]
    expect: above
  - text: After one session, SEPARATE is behind BLEND and ADAPT
    task: identification
    only: {session: [1]}
    effects: [{factor: strategy, of: [SEPARATE], minus: [BLEND, ADAPT]}]
    expect: below

learning:
  categories: [p, b, t, d, k, g, tʃ, f, θ, s, x, m, n, ɲ, l, ɾ, r, j]
  responses: [pʰ, p, tʰ, t, kʰ, k, tsʰ, ts, ʈʂʰ, ʈʂ, tɕʰ, tɕ, f, s, ʂ, ɕ, x, m, n, ŋ, ɻ, l, j, w]
  detailed: [SEPARATE, PAR-BLEND, PAR-ADAPT, PAR-SEPARATE]
  sessions_per_day: 4
  published: {assimilation: assimilation, curves: curves, fit: fit}
  claims:
    - text: SEPARATE is below listeners after the first session
      measure: gap
      compare: {SEPARATE: []}
      sessions: [1, 1]
      expect: below
    - text: SEPARATE is above listeners from session 5 on
      measure: gap
      compare: {SEPARATE: []}
      sessions: [5, -1]
      expect: above
    - text: ADAPT and PAR-ADAPT score above listeners over training
      measure: gap
      compare: {ADAPT: [], PAR-ADAPT: []}
      expect: above
    - text: Every strategy levels off within 5 points of listeners
      measure: gap
      compare: {BLEND: [], ADAPT: [], SEPARATE: [], PAR-BLEND: [], PAR-ADAPT: [], PAR-SEPARATE: []}
      sessions: [-4, -1]
      expect: within
      bound: 5
    - text: PAR-BLEND is nearest to listeners
      measure: rms
      compare: {PAR-BLEND: [BLEND, ADAPT, SEPARATE, PAR-ADAPT, PAR-SEPARATE]}
      expect: below
    - text: PAR-ADAPT best follows the shape of listeners' curve
      measure: shape
      compare: {PAR-ADAPT: [BLEND, ADAPT, SEPARATE, PAR-BLEND, PAR-SEPARATE]}
      expect: below
    - text: SEPARATE is furthest from listeners
      measure: rms
      compare: &separate {SEPARATE: [BLEND, ADAPT, PAR-BLEND, PAR-ADAPT, PAR-SEPARATE]}
      expect: above
    - text: SEPARATE follows the shape worst
      measure: shape
      compare: *separate
      expect: above
    - text: Each parallel strategy is nearer to listeners than its counterpart
      measure: rms
      compare: &parallel {PAR-BLEND: [BLEND], PAR-ADAPT: [ADAPT], PAR-SEPARATE: [SEPARATE]}
      expect: below
    - text: Each parallel strategy follows the shape better than its counterpart
      measure: shape
      compare: *parallel
      expect: below
