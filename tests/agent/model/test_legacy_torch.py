"""Importing files in the format of PyTorch before 1.6, which the authors' weights use."""

import io
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
import torch

from maskpong.agent.model.import_weights import import_authors_file
from maskpong.agent.model.legacy_torch import load_legacy_state
from maskpong.game.errors import UserError
from tests.helpers import create_authors_state, run_command


def serialize_legacy(state):
    stream = io.BytesIO()
    torch.save(state, stream, _use_new_zipfile_serialization=False)
    return stream.getvalue()


def assert_import_fails(data, message):
    Path("legacy.dat").write_bytes(data)
    with pytest.raises(UserError, match=message):
        run_command("import", "legacy.dat", "--game", "Breakout", "--out", "model.safetensors")
    assert [path.name for path in Path().iterdir()] == ["legacy.dat"]


class DirectoryCreator:
    def __reduce__(self):
        return Path("executed").mkdir, ()


def test_legacy_and_zip_files_import_the_same_weights():
    state = create_authors_state()
    Path("legacy.dat").write_bytes(serialize_legacy(state))
    torch.save(state, "zip.dat")
    np.testing.assert_equal(
        import_authors_file(Path("legacy.dat"), "Breakout").weights,
        import_authors_file(Path("zip.dat"), "Breakout").weights,
    )


def test_offsets_strides_and_metadata_load_from_a_cuda_file():
    expected = torch.nn.Linear(4, 3).state_dict()  # An OrderedDict with a `_metadata` attribute.
    expected["view"] = expected["weight"][1:, 1::2].T
    data = serialize_legacy(expected)
    cuda_data = data.replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:7")
    assert cuda_data != data
    torch.testing.assert_close(load_legacy_state(cuda_data), expected, rtol=0, atol=0)


@pytest.mark.parametrize("pickle_index", [0, 1, 3, 4])  # Index 2 is never unpickled.
def test_import_runs_no_code_from_any_pickle(pickle_index):
    values = [torch.serialization.MAGIC_NUMBER, torch.serialization.PROTOCOL_VERSION, {}, {}, []]
    values[pickle_index] = DirectoryCreator()
    data = b"".join(pickle.dumps(value, protocol=2) for value in values)
    with pytest.raises(pickle.UnpicklingError, match="is not allowed"):
        load_legacy_state(data)
    assert_import_fails(data, "not a PyTorch file of plain weights")


@pytest.mark.parametrize("byte_count", [0, 10, 500, 100_000, -4, -1])
def test_import_rejects_a_truncated_file(byte_count):
    assert_import_fails(serialize_legacy(create_authors_state())[:byte_count], "cut short")


def test_a_tensor_larger_than_its_storage_is_rejected():
    data = serialize_legacy({"bias": torch.zeros(4)})
    with pytest.raises(RuntimeError, match="out of bounds"):
        load_legacy_state(data[:-24] + struct.pack("<Qf", 1, 0.0))


def test_an_oversized_memo_index_is_rejected():
    with pytest.raises(ValueError, match="Memo index 1000000"):
        load_legacy_state(pickle.NONE + pickle.LONG_BINPUT + struct.pack("<I", 10**6) + pickle.STOP)


def test_import_rejects_an_oversized_view_of_a_small_storage():
    data = serialize_legacy({"conv1.weight": torch.zeros(1).expand(2**40)})
    assert_import_fails(data, "tensors of 4194304 MB")
