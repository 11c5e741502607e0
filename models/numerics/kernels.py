"""Compile numeric loops with Numba, and keep the machine code between runs.

Numba takes a cached kernel for current as long as the kernel's own file is unchanged. But a kernel also bakes in the
constants and the kernels that it uses from other files. So each state of `models/` gets a cache folder of its own.
"""

import contextlib
import functools
import hashlib
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}  # sums may be reordered, but NaN keeps its meaning
_KEEP_UNUSED_SECONDS = 30 * 86_400


def kernel(function: F, nogil: bool = True) -> F:
    """Compile the function on its first call. Without a writable cache folder, each process compiles it again."""
    folder = _cache_folder()
    # A kernel that another calls is always inlined. Otherwise it exists twice, alone and inside its caller's cache
    # file, with its sums in different orders, and a model would depend on whether the kernels were just compiled.
    compiler = numba.njit(
        cache=folder is not None, nogil=nogil, fastmath=_FAST_MATH, error_model="numpy", forceinline=True
    )
    # Numba reads its setting when a function is decorated. Other libraries' kernels keep their own place.
    settings: Any = numba.config
    usual = settings.CACHE_DIR
    settings.CACHE_DIR = str(folder) if folder else usual
    try:
        return cast(F, compiler(function))
    finally:
        settings.CACHE_DIR = usual


def brief_kernel(function: F) -> F:
    """A kernel that keeps the GIL, as handing it to another thread would take longer than the work."""
    return kernel(function, nogil=False)


@functools.cache
def _cache_folder() -> Path | None:
    """The folder for this state of the source: under NUMBA_CACHE_DIR, or else in the user's cache folder."""
    digest = _source_digest()
    for root in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), platformdirs.user_cache_dir()]):
        folder = Path(root, "cascade-kernels", digest)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "last-used").write_bytes(b"")
        except OSError:
            continue
        _remove_unused(folder.parent)
        return folder
    return None


def _source_digest() -> str:
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _remove_unused(caches: Path) -> None:
    """Remove the folders of other releases, once no process has started on them for a month."""
    for marker in caches.glob("*/last-used"):
        with contextlib.suppress(OSError):  # another process may be removing it too
            if time.time() - marker.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                shutil.rmtree(marker.parent)
