# Matusevych et al. (2021), Simulation 2. Ratios are Japanese:English.
published: matusevych-2021-sim2

titles:
  development: "{test_language} development words"
  development_across_speakers: "{test_language}, across speakers"
  development_ja: "{language1} development words"
  development_ja_across_speakers: "{language1}, across speakers"
  target: "Target: {target}"
  control: Control contrasts
  target_within: Target, within speakers
  control_within: Control, within speakers
tested: [target, control]
controls: {target: control}

figures:
  - name: figure-3
    title: Figure 3. Word discrimination across speakers
    tasks: [target, control]
    factor: ratio
    published: error

claims:
  - text: The {language1}-only model errs more than the {language2}-only model
    effects: [{factor: ratio, of: [100:0], minus: [0:100]}]
    expect: above
  - text: Bilingual models err more than the {language2}-only model
    effects: [{factor: ratio, of: [mixed], minus: [0:100]}]
    expect: above
  - text: Error falls with the {language2} share (per 10 points of it)
    effects: [{factor: ratio, share: 2}]
    expect: below
  - text: The 90:10 model errs less than the {language1}-only model
    effects: [{factor: ratio, of: [90:10], minus: [100:0]}]
    expect: below
