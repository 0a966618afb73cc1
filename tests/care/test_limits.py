"""Input that is built to exhaust memory is refused, under a cap on it."""

import gzip
import resource
import subprocess
import sys
from pathlib import Path

import pytest

CAP_BYTES = 2**30


@pytest.mark.parametrize(
    ("start", "piece", "times", "cause"),
    [
        (b"", b" " * 2**20, 600, "unzips to over"),
        (b'{\n"a": "', b"x" * 2**20, 600, "over 256 MB"),
        (b"", b"\n" * 2**20, 50, "are blank"),
        (b"[", b"{}," * 2**20, 20, "more values"),
        (b"", b"[" * 2**10, 100, "nested too deeply"),
    ],
    ids=["spaces", "one string", "blank lines", "empty objects", "nesting"],
)
def test_a_small_file_that_unzips_to_a_huge_one_is_refused(tmp_path, start, piece, times, cause):
    (path := tmp_path / "chart.json.gz").write_bytes(gzip.compress(start) + gzip.compress(piece) * times)
    done = subprocess.run(
        [Path(sys.executable).with_name("homeward"), "snapshot", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


async def test_a_request_that_is_too_dense_or_too_frequent_is_refused(open_service):
    async with open_service(http_requests_per_minute=2) as service:
        key, other = await service.key("integration"), await service.key("integration")
        dense = b"[" + b"{}," * 2**20 + b"{}]"
        sent = [await service.http.post("/fhir/notifications", content=dense, headers=key) for _ in range(3)]
        assert [each.status_code for each in sent] == [413, 413, 429]
        assert (await service.http.get("/api/v1/stays", headers=other)).status_code == 200
