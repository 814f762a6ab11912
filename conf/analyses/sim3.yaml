# Matusevych et al. (2021), Simulation 3 and the language probe. Ratios are Russian:English.
published: matusevych-2021-sim3

titles:
  development: "{test_language} development words"
  development_across_speakers: "{test_language}, across speakers"
  development_en: "{language2} development words"
  development_en_across_speakers: "{language2}, across speakers"
  target: All word pairs
  target_phonemic: Only contrasts that are phonemic in {language2}
  probe: Random split, as in the paper
  probe_unseen: New speakers and word types
tested: [target, target_phonemic]
# A task named `control` would be shown beside the claims: add `controls: {target: control}`.

figures:
  - name: figure-5
    title: Figure 5. Word discrimination by edit distance
    tasks: [target, target_phonemic]
    factor: distance

tables:
  - name: table-2
    title: Table 2. Telling a word's language from its embedding (% correct)
    tasks: [probe, probe_unseen]
    factor: ratio
    levels: [mixed]
    published: probe

claims:
  - text: Error falls with edit distance (per phone)
    effects: [{factor: distance}]
    expect: below
  - text: Error falls with the {language1} share (per 10 points of it)
    effects: [{factor: ratio, share: 1}]
    expect: below
  - text: Among the bilingual models alone, error falls with the {language1} share
    effects: [{factor: ratio, share: 1, among: [mixed]}]
    expect: below
  - text: The gap between models narrows with distance (change in the share's slope, per phone)
    effects: [{factor: ratio, share: 1}, {factor: distance}]
    expect: above
  - text: The 75:25 model errs less than the 25:75 model
    effects: [{factor: ratio, of: [75:25], minus: [25:75]}]
    expect: below
  - text: The 75:25 model errs less than the 10:90 model
    effects: [{factor: ratio, of: [75:25], minus: [10:90]}]
    expect: below
  - text: With only contrasts that are phonemic in {language2}, error still falls with the {language1} share
    task: target_phonemic
    effects: [{factor: ratio, share: 1}]
    expect: below
  - text: In bilingual models, a word's language can be told better than by chance (% correct)
    task: probe
    only: {ratio: [mixed]}
    effects: [{factor: ratio, of: [mixed]}]
    expect: above
    bound: 50
  - text: In bilingual models, the two languages overlap (% correct)
    task: probe
    only: {ratio: [mixed]}
    effects: [{factor: ratio, of: [mixed]}]
    expect: below
    bound: 100
