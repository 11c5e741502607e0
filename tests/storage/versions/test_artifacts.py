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
    transposed = np.arange(12.0).reshape(3, 4).T
    strided = np.arange(9)[::2]
    empty = np.zeros((0, 3), np.float32)
    arrays = [transposed, strided, empty, np.array([True])]
    data = dumped({"arrays": arrays, "plain": (1, "a", None)})
    loaded = artifact_format.load(memoryview(data))
    assert loaded["plain"] == (1, "a", None)
    for before, after in zip(arrays, loaded["arrays"], strict=True):
        np.testing.assert_array_equal(before, after, strict=True)
    assert np.shares_memory(loaded["arrays"][0], np.frombuffer(data, np.uint8))


def in_the_next_format(content):
    data = dumped(content)
    data[8] += 1  # the format number follows eight bytes of magic text
    return data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(dumped(os.getcwd), "only plain arrays", id="a function"),
        pytest.param(in_the_next_format({}), f"reads format {artifact_format.FORMAT}", id="another format"),
        pytest.param(b"hello", "not Cascade's", id="another kind of file"),
        pytest.param(dumped([1])[:-3], "damaged", id="cut short"),
    ],
)
def test_only_plain_data_in_this_format_is_loaded(data, cause):
    with pytest.raises(ArtifactError, match=cause):
        artifact_format.load(memoryview(data))


def test_a_damaged_cache_file_is_fetched_again(api):
    planted.load(api).train("popular")
    expected = api.answer("ann")
    (cached,) = (api.store.home / "cache").glob("*.artifact")
    cached.unlink()  # the first worker has this file mapped
    cached.write_bytes(b"damaged")
    assert LocalClient(api.store).answer("ann") == expected


def test_the_last_good_version_serves_when_the_active_one_is_damaged(api, cascade):
    planted.load(api).train("popular")
    cascade("train", "--method", "trending")
    chunks = tables.artifact_chunks
    with api.store.write() as connection:
        connection.execute(chunks.update().where(chunks.c.version == 2).values(data=b"x"))
    api.sync()
    for worker in (api, LocalClient(api.store)):
        assert worker.answer("ann")["model_version"] == 1
        assert worker.call("GET", "/health/ready").status == 200
    reply = api.call("POST", "/admin/models/2/activate")
    assert "damaged" in reply.body["error"]["message"]
