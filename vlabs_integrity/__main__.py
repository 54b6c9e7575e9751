"""`python -m vlabs_integrity` is the `vlabs-integrity` command."""

import sys

from vlabs_integrity.cli import main

if __name__ == "__main__":
    sys.exit(main())
