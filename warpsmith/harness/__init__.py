"""What a function from a user's file needs before it can run: a kernel to call it, memory, and its callees."""
