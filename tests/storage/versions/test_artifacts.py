import io
import os

import numpy as np
import pytest

from storage.schema import tables
from storage.versions import artifact_format
from storage.versions.artifact_format import ArtifactError
from tests.support import planted
from tests.support.clients import LocalClient


def dumped(content):
    file = io.BytesIO()
    artifact_format.dump(content, file)
    return bytearray(file.getvalue())


def test_arrays_come_back_equal_and_share_the_files_memory():
    arrays = [np.arange(12.0).reshape(3, 4).T, np.arange(9)[::2], np.zeros((0, 3), np.float32), np.array([True])]
    data = dumped({"arrays": arrays, "plain": (1, "a", None)})
    loaded = artifact_format.load(memoryview(data))
    assert loaded["plain"] == (1, "a", None)
    for before, after in zip(arrays, loaded["arrays"], strict=True):
        np.testing.assert_array_equal(before, after, strict=True)
    assert np.shares_memory(loaded["arrays"][0], np.frombuffer(data, np.uint8))


def test_only_plain_data_in_this_format_is_loaded():
    newer = dumped({})
    newer[8] += 1
    for data, cause in [
        (dumped(os.getcwd), "only plain arrays"),
        (newer, "format 2"),
        (b"hello", "not Cascade's"),
        (dumped([1])[:-3], "damaged"),
    ]:
        with pytest.raises(ArtifactError, match=cause):
            artifact_format.load(memoryview(data))


def test_a_damaged_cache_file_is_fetched_again(api):
    planted.load(api).train("popular")
    expected = api.answer("ann")
    (cached,) = (api.store.home / "cache").glob("*.artifact")
    cached.unlink()
    cached.write_bytes(b"damaged")
    assert LocalClient(api.store).answer("ann") == expected


def test_the_last_good_version_serves_when_the_active_one_is_damaged(api, cascade):
    planted.load(api).train("popular")
    cascade("train", "--method", "trending")
    with api.store.write() as connection:
        connection.execute(
            tables.artifact_chunks.update().where(tables.artifact_chunks.c.version == 2).values(data=b"x")
        )
    api.sync()
    for worker in (api, LocalClient(api.store)):
        assert worker.answer("ann")["model_version"] == 1
        assert worker.call("GET", "/health/ready").status == 200
    assert "damaged" in api.call("POST", "/admin/models/2/activate").body["error"]["message"]
