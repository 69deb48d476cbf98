"""`python -m fuzz` is the `warpsmith` command, from a checkout."""

from fuzz.cli import main

if __name__ == "__main__":
    main()
