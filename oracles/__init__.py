"""What a kernel should compute, what its compiled code does compute, and the verdict on the two."""
