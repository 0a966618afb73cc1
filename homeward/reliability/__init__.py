"""Coverage, lanes, calibration and drift for any agent whose drafts are judged by code.

Nothing here knows of medicine: examples/code_review.py puts it around a code reviewer.
The names below are kept stable between releases.
"""

from homeward.reliability.calibration import Calibration, calibration
from homeward.reliability.drift import drift
from homeward.reliability.episodes import Episode, Summary, summarize
from homeward.reliability.judgement import Judgement, lane, missing, regenerate

__all__ = [
    "Calibration",
    "Episode",
    "Judgement",
    "Summary",
    "calibration",
    "drift",
    "lane",
    "missing",
    "regenerate",
    "summarize",
]
