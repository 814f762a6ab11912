# A SLURM job with one core for each run, on the default partition. Copy it to add your own
# partition, account or qos.
workers: 64
slurm:
  minutes: 240
  memory_gb: 8
