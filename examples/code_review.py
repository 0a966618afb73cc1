"""Coverage, regeneration, lanes, calibration and drift around an agent that reviews code.

    python examples/code_review.py

`hasty_reviewer` is a script that stands where a model would. Any function of its shape can take its place.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from homeward.reliability import Episode, Judgement, drift, lane, missing, regenerate, summarize

REQUIRED = ("correctness", "security", "tests", "readability")
DIFFS = ["+ query = f'SELECT {name}'", "+ def test_total(): ...", "+ total = price * count"]


@dataclass(frozen=True)
class Review:
    comments: dict[str, str]
    confidence: float


Reviewer = Callable[[str, Review | None, Sequence[str]], Review]


def hasty_reviewer(diff: str, earlier: Review | None, faults: Sequence[str]) -> Review:
    """It forgets security until it is told, and speaks of tests only if it sees one."""
    comments = (
        earlier.comments if earlier else {"correctness": "It does as it says.", "readability": "Clear."}
    )
    if "security" in faults:
        comments = comments | {
            "security": "Bind the parameter." if "SELECT" in diff else "It takes no input."
        }
    return Review(comments | ({"tests": "One is added."} if "test" in diff else {}), confidence=0.9)


def judge(review: Review) -> Judgement:
    return Judgement(faults=missing(REQUIRED, review.comments))


def review_diff(diff: str, reviewer: Reviewer, *, most: int = 2) -> tuple[str, Episode]:
    review, judged = regenerate(lambda earlier, faults: reviewer(diff, earlier, faults), judge, most=most)
    episode = Episode(
        confidence=review.confidence,
        covers={category: category in review.comments for category in REQUIRED},
        passed=judged.passed,
        kinds=dict.fromkeys(review.comments, 1),
    )
    return lane(judged, review.confidence), episode


def main() -> None:
    mixes = []
    for name, most in (("first drafts", 0), ("with regeneration", 2)):
        lanes, episodes = zip(*(review_diff(diff, hasty_reviewer, most=most) for diff in DIFFS), strict=True)
        summary = summarize(episodes)
        assert summary.against_coverage
        print(
            f"{name}: {', '.join(lanes)};",
            f"coverage {summary.coverage_rate:.0%}, Brier {summary.against_coverage.brier:.2f}",
        )
        mixes.append(Counter(kind for episode in episodes for kind in episode.kinds))
    print(f"drift between the two: {drift(*mixes):.2f}")


if __name__ == "__main__":
    main()
