# The claims are predictions, and come from no paper. The first SNR is quiet, and the last is the
# noisiest.
titles:
  target: "Target: {target}"
  control: Control contrasts
  target_within: Target, within speakers
  control_within: Control, within speakers
tested: [target, control]
controls: {target: control}

figures:
  - name: noise
    title: Word discrimination across speakers, in noise
    tasks: [target, control]
    factor: snr

claims:
  - text: Noise raises the error (the noisiest condition minus quiet)
    effects: [{factor: snr, of: [last], minus: [first]}]
    expect: above
  - text: The {language1}-only model errs more than the {language2}-only model, over all conditions
    effects: [{factor: ratio, of: [100:0], minus: [0:100]}]
    expect: above
  - text: Noise widens the gap between the two
    effects:
      - {factor: ratio, of: [100:0], minus: [0:100]}
      - {factor: snr, of: [last], minus: [first]}
    expect: above
