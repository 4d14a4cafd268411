"""A network with its description, and the safetensors file that holds both."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.files import replacing
from napari_oct_lesion.inference.description import (
    BUNDLED,
    METADATA_KEY,
    Description,
    read_description,
)
from napari_oct_lesion.networks.build import build_network, choose_device
from napari_oct_lesion.networks.names import Role


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network, in evaluation mode."""

    network: nn.Module
    description: Description

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def save(self, path: Path) -> None:
        save_tensors(path, self.network.state_dict(), self.description.model_dump_json())


def save_tensors(path: Path, tensors: dict[str, Tensor], description: str) -> None:
    """Write a safetensors file, whole or not at all."""
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(save(plain, {METADATA_KEY: description}))


def on_device(network: nn.Module, device: torch.device) -> nn.Module:
    """Move a network, in the memory layout that is fastest on the device."""
    layout = torch.contiguous_format if device.type == "mps" else torch.channels_last
    return network.to(device, memory_format=layout)  # type: ignore[call-overload,no-any-return]


def load_model(source: Model | Path | str | None, role: Role, device: str = "auto") -> Model:
    """The model in a file; for None, the bundled one."""
    if source is None:
        return _bundled(role, device)
    if isinstance(source, Model):
        if source.description.role != role:
            raise InputError(f"The model {source.description.name} is not a {role}.")
        return source
    path = Path(source)
    description = read_description(path, role)
    network = build_network(
        description.architecture, description.backbone, len(description.classes)
    )
    with reading(path, f"the weights of a {description.architecture} network"):
        weights = load_file(path)
        network.load_state_dict(weights)
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path} is damaged: some of its weights are not numbers.")
    return Model(on_device(network, choose_device(device)).eval(), description)


@cache
def _bundled(role: Role, device: str) -> Model:
    return load_model(BUNDLED[role], role, device)
