# A SLURM job with one GPU for each run. Copy it, and name your cluster's partitions.
workers: 16
slurm:
  # partition: gpu
  # cpu_partition: cpu
  gres: gpu:1
  minutes: 120
  memory_gb: 16
  # bf16 is for cards that have it: ask for those with `constraint` or `gres`.
  precision: fp32
