"""Reads float32 state dicts in the format that `torch.save` wrote before PyTorch 1.6.

`torch.load` reads that format only with `weights_only=False`, which lets the file run code.
A file is five pickles (magic number, format version, system information, state dict, storage
keys), then for each storage key an int64 element count and the elements, all little-endian.
"""

import io
import pickle
import pickletools
import struct
from collections import OrderedDict
from typing import Any

import numpy as np
import torch

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_FORMAT_VERSION = 1001


def load_legacy_state(data: bytes) -> object:
    """Deserialize the file contents `data`. Malformed `data` can raise any exception type."""
    stream = io.BytesIO(data)
    magic_pickle, version_pickle, _, state_pickle, keys_pickle = (
        _read_pickle(stream) for _ in range(5)
    )
    header = tuple(_RestrictedUnpickler(part, {}).load() for part in (magic_pickle, version_pickle))
    if header != (_MAGIC_NUMBER, _FORMAT_VERSION):
        raise ValueError(f"Expected the header {(_MAGIC_NUMBER, _FORMAT_VERSION)}; got {header}.")
    storages = {key: _read_storage(stream) for key in _RestrictedUnpickler(keys_pickle, {}).load()}
    return _RestrictedUnpickler(state_pickle, storages).load()


def _read_pickle(stream: io.BytesIO) -> bytes:
    """Return the next pickle in `stream`, parsed but not executed."""
    start = stream.tell()
    for opcode, argument, _ in pickletools.genops(stream):
        # The unpickler allocates its memo up to the largest index, however short the pickle is.
        if opcode.name.endswith("PUT") and int(argument or 0) > stream.tell():
            raise ValueError(f"Memo index {argument} exceeds the byte offset {stream.tell()}.")
    end = stream.tell()
    stream.seek(start)
    return stream.read(end - start)


def _read_storage(stream: io.BytesIO) -> torch.Tensor:
    (element_count,) = struct.unpack("<Q", stream.read(8))
    elements = np.frombuffer(stream.read(4 * element_count), "<f4", count=element_count)
    return torch.from_numpy(elements.astype(np.float32))


class _RestrictedUnpickler(pickle.Unpickler):
    """Resolves only the three globals of a float32 state dict, and imports nothing."""

    def __init__(self, data: bytes, storages: dict[str, torch.Tensor]) -> None:
        super().__init__(io.BytesIO(data))
        self._storages = storages

    def find_class(self, module: str, name: str) -> object:
        # A pickle can set attributes on a global, so each is immutable or created for this call.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", "FloatStorage":
                return name
            case "torch._utils", "_rebuild_tensor_v2":
                # `as_strided` raises if the view exceeds the bounds of `storage`.
                return lambda storage, offset, size, stride, *_: torch.as_strided(
                    storage, size, stride, offset
                )
        raise pickle.UnpicklingError(f"The global {module}.{name} is not allowed.")

    def persistent_load(self, persistent_id: Any) -> torch.Tensor:
        match persistent_id:
            case "storage", "FloatStorage", key, _device, _element_count, None:
                return self._storages[key]
        raise pickle.UnpicklingError(f"Unsupported persistent ID {persistent_id!r}.")
