"""Turns a reply into a verdict, and verdicts into a grade.

Standard library only, on Python 3.9 and later: trap runs this folder from a bare clone.
"""

from judges.grading import grade, wilson
from judges.matchers import MAX_REPLY_BYTES, judge
from judges.verdict import UNFINISHED, UNMEASURED, Verdict

__all__ = ["MAX_REPLY_BYTES", "UNFINISHED", "UNMEASURED", "Verdict", "grade", "judge", "wilson"]
