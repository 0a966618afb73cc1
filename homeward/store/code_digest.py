"""Stored work may be reused only by the code and the knowledge that did it."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path


def digest_with_code(*inputs: object) -> bytes:
    """Of some inputs, by their `repr`, and of the Homeward that is running."""
    return hashlib.sha256(code_digest() + repr(inputs).encode(errors="backslashreplace")).digest()


@cache
def code_digest() -> bytes:
    """A version number would not do, since a site may run any commit."""
    digest = hashlib.sha256()
    for package in ("homeward", "schemas"):
        for path in sorted(Path(str(files(package))).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.digest()
