"""Invented names, for the prose and for keys."""

from random import Random

_OPENINGS = (
    "Al Bel Bran Cal Cor Dal Dun El Fal Fen Gal Hal Har Kel Kes Lan Lor Mal Mer Nor "
    "Or Pel Quen Ral Ros Sel Tal Tor Ul Val Ver Wen"
).split()
_ENDINGS = "vane dora mont wick tessa brin quist dane vero lith mara stow combe drel vik".split()
TRADES = (
    "Systems Labs Networks Software Digital Technologies Works Group Logistics Holdings "
    "Industries Partners"
).split()
BRANDS = [opening + ending for opening in _OPENINGS for ending in _ENDINGS]


def brand(rng: Random) -> str:
    return rng.choice(BRANDS)


def organisation(rng: Random) -> str:
    return f"{brand(rng)} {rng.choice(TRADES)}"
