# The claims are predictions, and come from no paper.
titles:
  target: "Target: {target}"
  control: Control contrasts
  development: Development words
  development_across_speakers: Development words, across speakers
  target_final: Target contrast
  control_final: Control contrasts
  target_within: Target, within speakers
  control_within: Control, within speakers
  target_final_within: Target, within speakers, at the end
  control_final_within: Control, within speakers, at the end

# One stage is another age, or another amount of the second language, at each onset. So the curves
# are drawn, and only their ends are tested.
tested: [target_final, control_final]
controls: {target_final: control_final}

comparison:
  tasks: [target, control, development]
  at: {stage: [last]}

figures:
  - name: attainment
    title: Discrimination after the last stage
    tasks: [target_final, control_final]
    factor: onset
  - name: curves
    title: Discrimination after each stage
    tasks: [target, control]
    factor: stage

claims:
  - text: The latest learners end with more errors than the earliest
    task: target_final
    effects: [{factor: onset, of: [last], minus: [first]}]
    expect: above
  - text: Late learners still improve (their last stage minus their first)
    only: {onset: [last], stage: [first, last]}
    effects: [{factor: stage, of: [last], minus: [first]}]
    expect: below
