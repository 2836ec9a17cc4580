"""`python3 path/to/judges judge` and `python3 path/to/judges grade [PASS_RATE]`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Run as a folder, Python looks inside it for modules; the package is one level up.
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from judges.trap import main

    sys.exit(main(sys.argv[1:]))
