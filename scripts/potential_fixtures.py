"""Writes tests/files/potentials.safetensors: what PyG's SchNet and SchNetPack's PaiNN compute.

Needs: pip install torch==2.13.* torch_geometric==2.7.* schnetpack==2.1.1 ase safetensors
GNN_DATA_DIR names the folder that holds checkpoints/schnetpack and atoms/ethanol.
"""

import os
from collections.abc import Callable
from pathlib import Path

import ase
import ase.io
import ase.neighborlist
import numpy as np
import safetensors.torch
import torch
from schnetpack import atomistic, model, nn, representation, transform
from torch import Tensor
from torch_geometric.nn.models import SchNet

FILE = Path(__file__).resolve().parents[1] / "tests" / "files" / "potentials.safetensors"
CUTOFF = 3.0
Tensors = dict[str, Tensor]
# The energy of each graph, from atomic numbers, graph numbers, sources, targets and edge vectors.
Energy = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


def structures() -> list[ase.Atoms]:
    """A triclinic cell below the cutoff with an atom outside, a slab, and a molecule."""
    random = np.random.default_rng(0)
    cell = [[2.6, 0, 0], [0.7, 2.9, 0], [-0.4, 0.5, 3.3]]
    return [
        ase.Atoms("CuO", [[0.1, 0.2, 0.3], [-1.2, 4.1, 1.9]], cell=cell, pbc=True),
        ase.Atoms("OH2", random.uniform(0, 2.5, (3, 3)), cell=np.eye(3) * 4, pbc=[1, 1, 0]),
        ase.Atoms("CH3", random.uniform(0, 2.5, (4, 3)), cell=np.eye(3) * 9, pbc=False),
    ]


def inputs_of(frames: list[ase.Atoms]) -> Tensors:
    return {
        "z": torch.tensor(np.concatenate([frame.numbers for frame in frames])),
        "pos": torch.tensor(np.concatenate([frame.positions for frame in frames])),
        "cell": torch.tensor(np.stack([frame.cell.array for frame in frames])),
        "pbc": torch.tensor(np.stack([frame.pbc for frame in frames])),
        "batch": torch.repeat_interleave(torch.tensor([len(frame) for frame in frames])),
    }


def results_of(energy_of: Energy, frames: list[ase.Atoms], cutoff: float) -> Tensors:
    """The stress is the derivative for a strain of positions and cells."""
    inputs = inputs_of(frames)
    batch, pos = inputs["batch"], inputs["pos"].requires_grad_()
    starts = np.cumsum([0] + [len(frame) for frame in frames])
    lists = [ase.neighborlist.neighbor_list("ijS", frame, cutoff) for frame in frames]
    target, source = (
        torch.tensor(np.concatenate([found[side] + starts[k] for k, found in enumerate(lists)]))
        for side in range(2)
    )
    shifts = torch.tensor(np.concatenate([found[2] for found in lists])).double()
    strain = torch.zeros_like(inputs["cell"], requires_grad=True)
    moved = pos + torch.einsum("ni,nij->nj", pos, strain[batch])
    cell = inputs["cell"] + inputs["cell"] @ strain
    vectors = (
        moved[source] - moved[target] + torch.einsum("ei,eij->ej", shifts, cell[batch[target]])
    )
    energy = energy_of(inputs["z"], batch, source, target, vectors)
    by_pos, by_strain = torch.autograd.grad(energy.sum(), [pos, strain], create_graph=True)
    volume = torch.linalg.det(inputs["cell"]).abs()
    return {"energy": energy, "forces": -by_pos, "stress": by_strain / volume[:, None, None]}


def case_of(network: torch.nn.Module, energy_of: Energy) -> Tensors:
    """Its weights, its results, and the gradients of the sum of the results' squares."""
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if name.endswith("bias"):
                parameter.uniform_(-0.5, 0.5)
    results = results_of(energy_of, structures(), CUTOFF)
    torch.stack([value.square().sum() for value in results.values()]).sum().backward()
    gradients = {
        name.removeprefix("representation.").removeprefix("output_modules.0."): parameter.grad
        for name, parameter in network.named_parameters()
        if parameter.grad is not None and name != "atomref.weight"
    }
    return results | under("weights", network.state_dict()) | under("gradients", gradients)


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {
        f"{prefix}.{name}": value.detach().contiguous().clone() for name, value in tensors.items()
    }


def schnet() -> Tensors:
    network = SchNet(4, 5, 2, 7, CUTOFF, interaction_graph=print, atomref=torch.randn(100, 1) / 10)

    def energy_of(
        z: Tensor, batch: Tensor, source: Tensor, target: Tensor, vectors: Tensor
    ) -> Tensor:
        network.interaction_graph = lambda *_: (torch.stack([source, target]), vectors.norm(dim=1))
        return network(z, None, batch).flatten()

    return case_of(network, energy_of)


def schnetpack_energy(network: model.NeuralNetworkPotential, dtype: torch.dtype) -> Energy:
    def energy_of(
        z: Tensor, batch: Tensor, source: Tensor, target: Tensor, vectors: Tensor
    ) -> Tensor:
        inputs = {"_atomic_numbers": z, "_idx_m": batch, "_n_atoms": torch.bincount(batch)}
        inputs |= {"_idx_i": target, "_idx_j": source, "_Rij": vectors.to(dtype)}
        return network.postprocess(network.output_modules[0](network.representation(inputs)))[
            "energy"
        ]

    return energy_of


def painn() -> Tensors:
    # Its constructors insist on fp32.
    torch.set_default_dtype(torch.float32)
    basis = nn.GaussianRBF(5, CUTOFF)
    offsets = transform.AddOffsets("energy", add_mean=True, add_atomrefs=True)
    network = model.NeuralNetworkPotential(
        representation.PaiNN(4, 2, basis, nn.CosineCutoff(CUTOFF)),
        output_modules=[atomistic.Atomwise(4, output_key="energy")],
        postprocessors=[offsets],
    ).double()
    torch.set_default_dtype(torch.float64)
    offsets.mean, offsets.atomref = torch.tensor([0.3]), torch.randn(100) / 10
    return case_of(network, schnetpack_energy(network, torch.float64))


def ethanol() -> Tensors:
    """The trained model, called as its users call it, on the first frames of the test set."""
    root = Path(os.environ["GNN_DATA_DIR"])
    network = torch.load(root / "checkpoints/schnetpack/best_model", "cpu", weights_only=False)
    frames = ase.io.read(root / "atoms/ethanol/test_MD.xyz", ":4")
    inputs = inputs_of(frames)
    batch = inputs["batch"]
    target, source = (
        ((batch[:, None] == batch) & ~torch.eye(len(batch), dtype=torch.bool)).nonzero().T
    )
    results: Tensors = network.eval()(
        {
            "_atomic_numbers": inputs["z"],
            "_positions": inputs["pos"].float(),
            "_idx_m": batch,
            "_n_atoms": torch.bincount(batch),
            "_idx_i": target,
            "_idx_j": source,
            "_offsets": torch.zeros(len(target), 3),
        }
    )
    return results


def main() -> None:
    torch.manual_seed(0)
    tensors = under("ethanol", ethanol())
    torch.set_default_dtype(torch.float64)
    tensors |= under("atoms", inputs_of(structures()))
    tensors |= under("schnet", schnet()) | under("painn", painn())
    safetensors.torch.save_file(tensors, FILE)


if __name__ == "__main__":
    main()
