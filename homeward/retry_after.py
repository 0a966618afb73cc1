"""How long a server has asked us to wait."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

LONGEST_SECONDS = 300


def retry_after(header: str) -> float | None:
    """RFC 9110 allows a number of seconds or a date."""
    try:
        is_number = header.replace(".", "", 1).isdecimal()
        seconds = (
            float(header)
            if is_number
            else (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        )
    except (TypeError, ValueError):
        return None
    return min(seconds, LONGEST_SECONDS) if seconds > 0 else None
