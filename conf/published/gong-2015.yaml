paper: Gong, Cooke and García Lecumberri (2015)
languages: [zh, es]
quantities:
  assimilation:
    title: Listeners, Spanish /s/
    source: section 3.2
    unit: Responses (%)
    points:
      - {level: s, value: 53}
      - {level: ʂ, value: 41}
      - {level: ɕ, value: 6}
  curves:
    title: Scores by session
    source: sections 2.4, 3.3 and 5.1
    unit: Correct (%)
    points:
      - {series: Listeners, level: 0, value: 46}
      - {series: Listeners, level: 1, value: 59}
      - {series: Listeners, level: 4, value: 75, note: just under 75}
      - {series: Initial model, level: 0, value: 53}
      - {series: SEPARATE, level: 1, value: 47, note: about 47}
  fit:
    title: Distance from listeners
    source: Table 2
    unit: points
    points:
      - {series: rms, level: BLEND, value: 2.4}
      - {series: rms, level: ADAPT, value: 3.5}
      - {series: rms, level: SEPARATE, value: 5.1}
      - {series: rms, level: PAR-BLEND, value: 2.1}
      - {series: rms, level: PAR-ADAPT, value: 2.5}
      - {series: rms, level: PAR-SEPARATE, value: 2.9}
      - {series: shape, level: BLEND, value: 1.8}
      - {series: shape, level: ADAPT, value: 1.5}
      - {series: shape, level: SEPARATE, value: 4.5}
      - {series: shape, level: PAR-BLEND, value: 1.6}
      - {series: shape, level: PAR-ADAPT, value: 1.3}
      - {series: shape, level: PAR-SEPARATE, value: 3.0}
statements:
  - Untrained controls scored 44% at the pre-test and 46% at the mid-test, p = 0.18 (section 2.4).
  - SEPARATE is about 10 points below listeners early on, and above them from session 5 (sections 5.1 and 6.1).
  - Every strategy levels off within 5 points of the listeners (section 5.1).
  - At the mid-test, SEPARATE and the three parallel strategies correlate with listeners at 0.63 to 0.77 (section 5.2).
  - After training, listeners hear /d/ as a non-plosive 28% of the time (section 5.2).
withheld: >-
  The text gives no other value of Figures 1 to 7, so none is drawn, and Table 2 cannot be
  recomputed from the paper.
