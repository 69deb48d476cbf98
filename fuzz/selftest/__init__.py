"""The steps of `warpsmith selftest`, which holds an emulator to a real GPU."""
