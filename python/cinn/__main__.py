"""`python -m cinn`: the same as the `cinn` command."""

import sys

from cinn._cli import main

if __name__ == "__main__":
    sys.exit(main())
