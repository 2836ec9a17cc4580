"""The last number that looks like a codeword."""

from needlework.runner.baselines import NUMBER


def answer(document: str, question: str) -> str:
    return "".join(NUMBER.findall(document)[-1:])
