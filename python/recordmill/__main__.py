"""The command recordmill."""

import os
import sys

from ._command import program


def main() -> None:
    os.execv(program(), ["recordmill", *sys.argv[1:]])


if __name__ == "__main__":
    main()
