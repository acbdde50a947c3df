"""Runs the `cpaimon` command, which the package holds as a native program."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "cpaimon")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
