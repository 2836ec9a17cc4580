"""How long the commands take before any model is involved. Medians of 9."""

import sys

from benchmarks.measure import NEEDLEWORK, measured, typical

_COMMANDS = {
    "an empty Python": [sys.executable, "-c", ""],
    "needlework --help": [NEEDLEWORK, "--help"],
    "needlework run --no-report": [NEEDLEWORK, "run", "--no-report"],
    "python -m builder core": [sys.executable, "-m", "builder", "core", "--out", "built"],
    "python -m builder --check": [sys.executable, "-m", "builder", "--check"],
}


def main() -> None:
    rounds = [[measured(*command) for command in _COMMANDS.values()] for _ in range(9)]
    costs = [typical(list(same)) for same in zip(*rounds, strict=True)]
    for name, cost in zip(_COMMANDS, costs, strict=True):
        print(f"{name}: {cost}, {cost.seconds / costs[0].seconds:.0f} times an empty Python")


if __name__ == "__main__":
    main()
