"""The executor that runs PTX on real hardware, through CuPy in child processes."""
