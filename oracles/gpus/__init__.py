"""What the executors for real GPUs have in common: the processes that own a device, and guarded buffers."""
