paper: Matusevych et al. (2021)
languages: [en, zh]
contrasts: {target: [[ɕ, tɕʰ]]}
quantities:
  fall:
    title: Fall from English only
    source: section 3.2
    unit: Fall in ABX error (points)
    points:
      - {level: 90:10, value: 1.6, note: n.s.}
      - {level: 75:25, value: 2.2}
      - {level: 50:50, value: 3.5}
statements:
  - The fall in error is significant at English:Mandarin 75:25 and 50:50, but not at 90:10 (section 3.2).
withheld: The text gives no absolute error, error bar or p-value for Figure 2, so none is drawn.
