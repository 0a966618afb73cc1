"""Finding the servers' programs: in HOMEWARD_SERVERS_DIR, on PATH, or else once from conda-forge."""

import asyncio
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from homeward.errors import InputError
from workers.embedded.locks import exclusive


@dataclass(frozen=True)
class Program:
    """`version` is what `--version` must say."""

    name: str
    package: str
    version: str


def find(program: Program, servers_dir: Path | None, user: str | None = None) -> Path:
    """A copy of the program that `user` can run."""
    # Postgres will not run as root, and no other user may enter root's home.
    home = servers_dir or (site_cache_path if os.geteuid() == 0 else user_cache_path)("homeward")
    prefix = home / program.package.replace(" ", "-").removesuffix(".*")
    supplied = [servers_dir and servers_dir / "bin" / program.name, shutil.which(program.name)]
    for path in (Path(path).resolve() for path in supplied if path):
        if _runs(path, program, user):
            return path
    try:
        _install_once(program, prefix)
    except OSError as error:
        raise InputError(
            f"{prefix}: {error.strerror}. Set HOMEWARD_SERVERS_DIR to a folder for the servers."
        ) from None
    path = prefix / "bin" / program.name
    if user and not _runs(path, program, user):
        raise InputError(
            f"The user {user} cannot run {path}. Set HOMEWARD_SERVERS_DIR to a folder that all may enter."
        )
    return path


def _runs(path: Path, program: Program, user: str | None) -> bool:
    try:
        said = subprocess.run(
            [path, "--version"], user=user, capture_output=True, text=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return program.version in said.stdout


def _install_once(program: Program, prefix: Path) -> None:
    if (complete := prefix / ".complete").exists():
        return
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(prefix.parent / f"{prefix.name}.lock"):
            if not complete.exists():
                print(
                    f"Downloading {program.package} from conda-forge into {prefix} (once only)...",
                    file=sys.stderr,
                )
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(program, prefix))
                complete.touch()
    finally:
        os.umask(umask)


async def _install(program: Program, prefix: Path) -> None:
    import rattler

    try:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [program.package], virtual_packages=machine)
        await rattler.install(
            records, prefix, cache_dir=prefix.parent / "packages", show_progress=sys.stderr.isatty()
        )
    except Exception as error:  # rattler's errors have no common base.
        raise InputError(
            f"{program.package} could not be downloaded from conda-forge ({type(error).__name__}). "
            "Homeward needs two servers. Put `postgres` and `temporal` on PATH, or use your own by setting "
            "HOMEWARD_DATABASE_URL and HOMEWARD_TEMPORAL_ADDRESS."
        ) from None
