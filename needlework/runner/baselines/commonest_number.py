"""The number that occurs most often; of several such, the first."""

from collections import Counter

from needlework.runner.baselines import NUMBER


def answer(document: str, question: str) -> str:
    return "".join(number for number, _ in Counter(NUMBER.findall(document)).most_common(1))
