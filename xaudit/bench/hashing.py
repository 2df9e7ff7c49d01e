"""Content hashes, which key both the store and the random streams."""

import hashlib

import torch


def digest(*parts: object) -> str:
    """Hash tensors by type, shape and content, and anything else by its `repr`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, torch.Tensor):
            hasher.update(f"{part.dtype}{tuple(part.shape)}".encode())
            hasher.update(part.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        else:
            hasher.update(f"{part!r}\0".encode())
    return hasher.hexdigest()[:32]
