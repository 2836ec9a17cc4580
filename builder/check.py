"""Derives a case's answer again from its finished text."""

from collections.abc import Callable

from builder.plot import Plot


def fault(plot: Plot, document: str, solve: Callable[[str, str], list[str]] | None) -> str | None:
    """What is wrong with the finished document, or None."""
    planted = "\n".join(needle.text for needle in plot.needles)
    if solve is None:
        return None if planted in document else "the needle is missing"
    derived = solve(document, plot.question)
    if sorted(derived) != sorted(plot.answers):
        return f"the text gives {derived[:5]}, and the answer should be {plot.answers[:5]}"
    for answer in plot.answers if plot.matcher != "none" else ():
        if answer in plot.question or document.count(answer) != planted.count(answer):
            return f"{answer} also occurs outside its needle"
    return None
