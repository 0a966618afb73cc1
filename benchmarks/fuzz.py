"""Coverage-guided fuzzing of the parsers, each in a process of its own, and a search for slow growth.

pip install atheris && python -m benchmarks.fuzz [TARGET ...] [--seconds 15]
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import atheris

with atheris.instrument_imports(include=["homeward", "schemas", "workers", "striprtf"]):
    from benchmarks.fuzz_targets import TARGETS

from homeward.errors import whereabouts

# Every time here is the process's own CPU time, so a busy machine finds the same faults.
HANG_SECONDS = 10
LONGEST_INPUT = 16_000
# Four times the text should take about four times as long. Its square would take sixteen.
SHORT, LONG, MOST_GROWTH, SLOW_SECONDS = 4_000, 16_000, 9, 0.3
ODD_VALUES = (
    *(None, True, "", " ", "\x00", "\ud800", "0", [], {}, [[]], [None], 0, -1, 0.5, 1e-320, 1e308, 10**30),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "9999-12-31", "9" * 400, "{0}{x}"),
)
ODD_PIECES = (b" ", b"\n", b"9", b"a", b"A ", b"(", b'"', b". A", b", ", b"1 ", b"-")


class Hang(BaseException):
    """No `except Exception` in a parser may swallow it."""


class Trial:
    """One target's run. It goes on after a fault, and saves the first input of each kind."""

    def __init__(self, name: str, findings: Path, seed: int) -> None:
        self.name, self.target, self.findings = name, TARGETS[name], findings
        self.chance, self.inputs, self.faults = random.Random(seed), 0, set[str]()

    def seconds_for(self, data: bytes) -> float:
        self.inputs += 1
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            self.target(data)
        except Hang:
            self._found("a hang", data)
        except Exception as error:
            self._found(f"{type(error).__name__} at {whereabouts(error)}", data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return time.process_time() - started

    def look_for_growth(self, seconds: float) -> None:
        """A fuzzer seldom makes a long run of one thing, which is what a backtracking pattern is slow on."""
        until = time.process_time() + seconds
        while time.process_time() < until and not self.target.is_json:
            seed = self.chance.choice(self.target.seeds)
            start, end = self.chance.choice([found.span() for found in re.finditer(rb"\S+\s*|$", seed)])
            piece = self.chance.choice([seed[start:end] or seed, seed, self.chance.choice(ODD_PIECES)])
            short, long = (seed[:end] + piece * (size // len(piece)) + seed[end:] for size in (SHORT, LONG))
            taken = self.seconds_for(long)
            if taken > SLOW_SECONDS and taken > MOST_GROWTH * self.seconds_for(short):
                self._found(f"slow growth on a run of {piece[:30]!r}", long)

    def fuzz(self, seconds: float) -> NoReturn:
        until = time.process_time() + seconds

        def one(data: bytes) -> None:
            self.seconds_for(data)
            if time.process_time() > until:  # libFuzzer's own limit is by the wall clock.
                print(f"{self.name:14}{self.inputs:8} inputs{len(self.faults):4} faults", flush=True)
                os._exit(bool(self.faults))

        corpus = self.findings / f"{self.name}-corpus"
        corpus.mkdir()
        for number, seed in enumerate(self.target.seeds):
            (corpus / str(number)).write_bytes(seed)
        flags = [f"-seed={self.chance.randrange(1, 2**31)}", f"-max_len={LONGEST_INPUT}", "-verbosity=0"]
        mutator = {"custom_mutator": _with_one_value_changed} if self.target.is_json else {}
        atheris.Setup(
            [sys.argv[0], *flags, f"-artifact_prefix={self.findings}/", str(corpus)], one, **mutator
        )
        atheris.Fuzz()
        raise AssertionError("libFuzzer returned")

    def _found(self, fault: str, data: bytes) -> None:
        if fault not in self.faults:
            self.faults.add(fault)
            saved = self.findings / f"{self.name}-{len(self.faults)}"
            saved.write_bytes(data)
            print(f"FAILED: {self.name}: {fault}. The input is {saved}", flush=True)


def _with_one_value_changed(data: bytes, most_bytes: int, seed: int) -> bytes:
    """Changing JSON's bytes would mostly test the JSON parser."""
    chance = random.Random(seed)
    try:
        root = [json.loads(data)]
    except ValueError:
        return b"{}"
    places = list(_places(root))
    holder, key = chance.choice(places)
    if isinstance(holder[key], str) and chance.random() < 0.6:
        text = holder[key].encode(errors="replace")
        holder[key] = atheris.Mutate(text, len(text) + 40).decode(errors="replace")
    elif chance.random() < 0.3:
        other, other_key = chance.choice(places)
        holder[key] = json.loads(json.dumps(other[other_key]))
    else:
        holder[key] = chance.choice(ODD_VALUES)
    changed = json.dumps(root[0]).encode()
    return changed if len(changed) <= most_bytes else data


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def _raise_hang(*_: object) -> None:
    raise Hang


def _start(trial: Trial, seconds: float) -> int:
    """In a child, since libFuzzer can be started once in a process, and never returns."""
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGPROF, _raise_hang)
        trial.look_for_growth(seconds / 3)
        trial.fuzz(seconds - time.process_time())
    return child


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=15, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, choices=range(1, 17), default=1, metavar="N")
    asked = parser.parse_args()
    if unknown := set(asked.targets) - TARGETS.keys():
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    logging.disable()  # A chart's reader logs each damaged record that it sets aside.
    findings, names = Path(tempfile.mkdtemp(prefix="homeward-fuzz-")), asked.targets or list(TARGETS)
    for name in names:  # The knowledge is loaded at its first use, which must not count against an input.
        for seed in TARGETS[name].seeds:
            TARGETS[name](seed)
    running: dict[int, str] = {}
    failed = []
    while names or running:
        if names and len(running) < asked.jobs:
            name = names.pop(0)
            running[_start(Trial(name, findings, asked.seed), asked.seconds)] = name
        else:
            child, status = os.wait()
            name = running.pop(child)
            failed += [name] if status else []
    if not failed:
        shutil.rmtree(findings)
    print(f"Failed: {', '.join(failed)}." if failed else "No target failed.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
