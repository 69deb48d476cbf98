"""Runs AMDGPU kernels on a real GPU, through HIP. No hardware has run this yet."""
