paper: Matusevych et al. (2021)
languages: [ru, en]
quantities:
  probe:
    title: Language classifier, by Russian:English ratio
    source: Table 2
    unit: Accuracy (%)
    points:
      - {level: 75:25, value: 84.6, sd: 1.0}
      - {level: 50:50, value: 86.5, sd: 0.9}
      - {level: 25:75, value: 84.3, sd: 0.4}
      - {level: 10:90, value: 80.3, sd: 1.6}
statements:
  - There were 766 triplets at edit distance 1, and 5,000 at each of 2 to 4 (section 5.1).
  - Russian:English 75:25 errs significantly less than 25:75 and 10:90, but not less than 50:50 (section 5.2).
  - Of 29 contrasts at distance 1, one is not phonemic in English (section 5.2).
  - The two languages overlap by 13.5 to 19.7% (section 6).
withheld: The text gives no value of Figure 4 (listeners) or Figure 5 (models), so none is drawn.
