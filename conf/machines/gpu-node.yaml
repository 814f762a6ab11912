# Every GPU that CUDA_VISIBLE_DEVICES allows, with two runs on each: the models are small.
device: cuda
per_gpu: 2
