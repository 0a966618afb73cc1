"""The fuzzer's targets, which would otherwise rot between its runs."""

import pytest

from benchmarks.fuzz_targets import TARGETS
from homeward import load_profile


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_reads_its_seeds_and_no_reader_fails(name, caplog):
    for seed in TARGETS[name].seeds:
        TARGETS[name](seed)
    assert caplog.messages == []


@pytest.mark.parametrize("seed", TARGETS["profile"].seeds, ids=lambda seed: seed[:20])
def test_a_seed_of_a_profile_is_a_good_one(seed, tmp_path):
    (file := tmp_path / "site.toml").write_bytes(seed)
    assert load_profile(file) != load_profile()
