"""The encode-process-decode network of `mesh` and `tracking`, in PyTorch and ONNX Runtime."""

import io
from functools import partial

import torch
from torch import Tensor, nn

from measure import Bench, Step

# Nodes, edges, width and blocks.
SIZES = {"mesh": (1_900, 11_000, 128, 15), "tracking": (20_000, 100_000, 32, 8)}
INPUTS = ["x", "edges", "attr"]


def normalized_mlp(inputs: int, width: int) -> nn.Sequential:
    hidden = [nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)]
    return nn.Sequential(nn.Linear(inputs, width), *hidden, nn.LayerNorm(width))


class Block(nn.Module):
    """If it is tuned, the first product of a node's features is taken once for each node."""

    def __init__(self, width: int, tuned: bool) -> None:
        super().__init__()
        self.edge_nn = normalized_mlp(3 * width, width)
        self.node_nn = normalized_mlp(2 * width, width)
        self.tuned = tuned

    def forward(self, x: Tensor, edges: Tensor, attr: Tensor) -> tuple[Tensor, Tensor]:
        first, *rest = self.edge_nn
        if self.tuned:
            of_target, of_source, of_edge = first.weight.chunk(3, 1)
            message = torch.addmm(first.bias, attr, of_edge.t())
            message = message + (x @ of_target.t())[edges[1]] + (x @ of_source.t())[edges[0]]
        else:
            message = first(torch.cat([x[edges[1]], x[edges[0]], attr], 1))
        for layer in rest:
            message = layer(message)
        sums = torch.zeros_like(x).scatter_add_(0, edges[1, :, None].expand_as(message), message)
        return x + self.node_nn(torch.cat([x, sums], 1)), attr + message


class Network(nn.Module):
    def __init__(self, width: int, blocks: int, tuned: bool) -> None:
        super().__init__()
        self.node_encoder, self.edge_encoder = normalized_mlp(11, width), normalized_mlp(3, width)
        self.blocks = nn.ModuleList(Block(width, tuned) for _ in range(blocks))
        self.decoder = nn.Linear(width, 2)

    def forward(self, x: Tensor, edges: Tensor, attr: Tensor) -> Tensor:
        x, attr = self.node_encoder(x), self.edge_encoder(attr)
        for block in self.blocks:
            x, attr = block(x, edges, attr)
        return self.decoder(x)


def traced_onnx(model: nn.Module, example: tuple[Tensor, ...]) -> bytes:
    axes = {"x": {0: "nodes"}, "edges": {1: "edges"}, "attr": {0: "edges"}}
    file = io.BytesIO()
    torch.onnx.export(
        model, example, file, dynamo=False, opset_version=18, input_names=INPUTS, dynamic_axes=axes
    )
    return file.getvalue()


def edge_network(name: str, trains: bool, bench: Bench) -> None:
    nodes, count, width, blocks = SIZES[name]
    sources = torch.randint(nodes, (count,))
    edges = torch.stack([sources, (sources + torch.randint(1, 60, (count,))) % nodes])
    on_host = (torch.randn(nodes, 11), edges, torch.randn(count, 3))
    inputs = [value.to(bench.device) for value in on_host]

    def in_pytorch(tuned: bool, compiled: bool) -> Step:
        model = Network(width, blocks, tuned).to(bench.device)
        torch.compiler.reset()
        forward = torch.compile(model, dynamic=True) if compiled else model

        def step() -> None:
            with torch.set_grad_enabled(trains):
                out = forward(*inputs)
            if trains:
                out.square().mean().backward()
                model.zero_grad()

        return step

    def in_onnx_runtime(tuned: bool) -> Step:
        import onnxruntime

        file = traced_onnx(Network(width, blocks, tuned).eval(), on_host)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(file, options)
        feed = {key: value.numpy() for key, value in zip(INPUTS, on_host, strict=True)}
        return partial(session.run, None, feed)

    bench.report("eager", partial(in_pytorch, False, False), with_memory=trains)
    bench.report("compiled", partial(in_pytorch, False, True), with_memory=trains)
    bench.report("tuned and compiled", partial(in_pytorch, True, True), with_memory=trains)
    if not trains and not bench.cuda:
        bench.report("ONNX Runtime", partial(in_onnx_runtime, False))
        bench.report("ONNX Runtime, tuned", partial(in_onnx_runtime, True))
