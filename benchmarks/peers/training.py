"""One training step of a stack of layers."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphs import Graph
from measure import Step

# On a CPU it came with PyTorch 2.4, and DGL needs an older one.
HAS_FUSED_ADAM = torch.__version__ >= "2.4"


@dataclass(frozen=True)
class Recipe:
    layers: Callable[[], list[torch.nn.Module]]
    activation: Callable[[Tensor], Tensor] = F.relu
    dropout: float = 0.5
    drop_input: bool = False
    # For ReLU, which commutes with dropout, so that both can reuse the layer's result.
    in_place: bool = False


class Stack(torch.nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.convs, self.recipe = torch.nn.ModuleList(recipe.layers()), recipe

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        if self.recipe.drop_input:
            x = F.dropout(x, self.recipe.dropout)
        for conv in self.convs[:-1]:
            x = conv(x, adjacency)
            if self.recipe.in_place:
                x = F.dropout(x, self.recipe.dropout, inplace=True).relu_()
            else:
                x = F.dropout(self.recipe.activation(x), self.recipe.dropout)
        return self.convs[-1](x, adjacency)


def captured(step: Step) -> Step:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()

    def replay(keeps_tensors_alive: Step = step) -> None:
        graph.replay()

    return replay


def training_step(recipe: Recipe, graph: Graph, adjacency: Tensor, switches: str) -> Step:
    """`switches` may name fp16, compile and cudagraph."""
    half, compiled, capture = (word in switches for word in ("fp16", "compile", "cudagraph"))
    torch.compiler.reset()
    x, device = graph.x, graph.x.device
    if half and adjacency.is_floating_point():
        x, adjacency = x.half(), adjacency.half()
    model = Stack(recipe).to(device)
    optimizer = torch.optim.Adam(
        model.parameters(), lr=0.01, weight_decay=5e-4, fused=HAS_FUSED_ADAM, capturable=capture
    )
    if compiled:
        model(x, adjacency)  # Fills the layers' caches.
    run = torch.compile(model, dynamic=False) if compiled else model
    labels = graph.y[graph.train]

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast(
            device.type, torch.float16 if half else None, enabled=half, cache_enabled=False
        ):
            loss = F.cross_entropy(run(x, adjacency).index_select(0, graph.train), labels)
        loss.backward()
        optimizer.step()

    return captured(step) if capture else step
