paper: Matusevych et al. (2021)
languages: [ja, en]
contrasts: {target: [[ɹ, l]]}
quantities:
  error:
    title: Japanese:English
    source: section 4.2
    unit: ABX error (%)
    points:
      - {level: 100:0, value: 25.5}
      - {level: 90:10, value: 18.6}
statements:
  - The 50:50 model does not differ significantly from 75:25 or from 0:100 (section 4.2).
withheld: The text gives only these two errors of Figure 3, and no error bar or p-value, so no more is drawn.
