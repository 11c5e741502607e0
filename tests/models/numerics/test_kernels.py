"""The cache of compiled kernels, in processes of their own. Most run a small copy of `models/`."""

import os
import shutil
import subprocess
import sys

import pytest

from models.numerics import kernels

SCALED = """
from models.constants import FACTOR
from models.numerics.kernels import kernel

@kernel
def scaled(number):
    return FACTOR * number
"""
PROGRAM = "from models.scaled import scaled; print(scaled(10), sum(scaled.stats.cache_hits.values()))"
AFFINITY = """
import numpy as np
from models.features.taste import RANK
from models.methods.cascade.signals.affinity import fit_affinity
from tests.support.cases import two_camps

data = two_camps()
start = np.random.default_rng(0).standard_normal((data.n_items, RANK), np.float32) / 8
sources, _, _ = fit_affinity(data, np.zeros(len(data), np.float32), start, seed=0)
print(sources.tolist())
"""


@pytest.fixture
def source(tmp_path):
    package = tmp_path / "source/models"
    (package / "numerics").mkdir(parents=True)
    shutil.copy(kernels.__file__, package / "numerics")
    (package / "__init__.py").touch()
    (package / "constants.py").write_text("FACTOR = 2")
    (package / "scaled.py").write_text(SCALED)
    return package


def run(source, numba_cache, user_cache):
    """Return the kernel's result, and whether it came from the cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(numba_cache), "XDG_CACHE_HOME": str(user_cache)}
    command = [sys.executable, "-B", "-c", PROGRAM]
    done = subprocess.run(command, cwd=source.parent, env=environment, check=True, capture_output=True, text=True)
    result, hits = map(int, done.stdout.split())
    return result, hits > 0


def test_a_kernel_is_cached_until_any_file_of_the_package_changes(source, tmp_path):
    folders = tmp_path / "numba", tmp_path / "user"
    assert run(source, *folders) == (20, False)
    assert run(source, *folders) == (20, True)
    (source / "constants.py").write_text("FACTOR = 3")
    assert run(source, *folders) == (30, False)
    assert not (tmp_path / "user").exists()


def test_the_users_cache_folder_comes_second_and_drops_what_went_unused(source, tmp_path):
    for name in ("old", "recent"):
        (tmp_path / "user/cascade-kernels" / name).mkdir(parents=True)
        (tmp_path / "user/cascade-kernels" / name / "last-used").touch()
    os.utime(tmp_path / "user/cascade-kernels/old/last-used", (0, 0))
    run(source, "", tmp_path / "user")
    assert list((tmp_path / "user").rglob("*.nbi"))
    assert (tmp_path / "user/cascade-kernels/recent").exists()
    assert not (tmp_path / "user/cascade-kernels/old").exists()


def test_a_kernel_runs_where_no_cache_folder_is_writable(source, tmp_path):
    blocked = tmp_path / "a-file"  # not even root can make a folder in a file
    blocked.touch()
    assert run(source, blocked / "numba", blocked / "user") == (20, False)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_kernel_that_calls_another_gives_the_same_numbers_compiled_as_cached(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", AFFINITY]
    compiled = subprocess.check_output(command, env=environment)
    cached = subprocess.check_output(command, env=environment)
    assert compiled == cached
