"""What all else stands on: arrays, threads, sRGB, compiled kernels and the source's digest."""
