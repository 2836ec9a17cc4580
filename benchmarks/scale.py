"""Time and memory at ten times the length, and at ten times the cases."""

from benchmarks.measure import NEEDLEWORK, measured

_PAIRS = {
    "1m and 10m tokens, one case": ("--depths 50 --samples 1 --lengths", "1m", "10m"),
    "500 and 5,000 cases of 32k": ("--lengths 32k --samples", "100", "1000"),
}


def main() -> None:
    run = [NEEDLEWORK, *"run grid -m baseline/first-number --no-report".split()]
    for name, (flags, *sizes) in _PAIRS.items():
        small, large = (measured(*run, *flags.split(), size) for size in sizes)
        print(
            f"{name}: {small}; {large}; time x{large.seconds / small.seconds:.1f}, memory "
            f"x{large.mebibytes / small.mebibytes:.1f}; run folders of {small.folder_bytes:,} and "
            f"{large.folder_bytes:,} bytes"
        )


if __name__ == "__main__":
    main()
