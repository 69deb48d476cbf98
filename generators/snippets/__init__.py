"""Small pieces of code over every operation, type and class of constant, each with a number."""
