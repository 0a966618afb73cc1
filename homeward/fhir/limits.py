"""JSON that is small as text and huge once parsed."""

# Minified FHIR has a value in every 15 to 40 characters. A value costs up to 100 bytes once parsed.
FEWEST_CHARACTERS_A_VALUE = 6
_ALWAYS_READ = 2**20


def is_too_dense(text: str | bytes | bytearray) -> bool:
    if len(text) <= _ALWAYS_READ:
        return False
    values = sum(map(text.count, ",[{")) if isinstance(text, str) else sum(map(text.count, b",[{"))
    return values * FEWEST_CHARACTERS_A_VALUE > len(text)
