# Matusevych et al. (2021), Simulation 1. Ratios are English:Mandarin.
published: matusevych-2021-sim1

titles:
  development: "{test_language} development words"
  development_across_speakers: "{test_language}, across speakers"
  development_en: "{language1} development words"
  development_en_across_speakers: "{language1}, across speakers"
  target: "Target: {target}"
  control: Control contrasts
tested: [target, control]
controls: {target: control}

figures:
  - name: figure-2
    title: Figure 2. Phone discrimination
    tasks: [target, control]
    factor: ratio
    published: fall

# The paper's difference at 90:10 was not significant, so it is no claim.
claims:
  - text: Bilingual models err less than the {language1}-only model
    effects: [{factor: ratio, of: [mixed], minus: [100:0]}]
    expect: below
  - text: The 75:25 model errs less than the {language1}-only model
    effects: [{factor: ratio, of: [75:25], minus: [100:0]}]
    expect: below
  - text: The 50:50 model errs less than the {language1}-only model
    effects: [{factor: ratio, of: [50:50], minus: [100:0]}]
    expect: below
  - text: Error falls with the {language2} share (per 10 points of it)
    effects: [{factor: ratio, share: 2}]
    expect: below
