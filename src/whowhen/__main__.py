"""`python -m whowhen`."""

import sys

from whowhen.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
