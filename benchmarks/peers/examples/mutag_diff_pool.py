"""examples/mutag_diff_pool.cpp in PyG. It takes a seed, and reads $GNN_DATA_DIR."""

import os
import sys
import time

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.data.separate import separate
from torch_geometric.io import read_tu_data
from torch_geometric.loader import DenseDataLoader
from torch_geometric.nn import MLP, BatchNorm, DenseSAGEConv, dense_diff_pool
from torch_geometric.transforms import ToDense


class Block(torch.nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = DenseSAGEConv(in_channels, 32), DenseSAGEConv(32, out_channels)
        self.norm = BatchNorm(32)

    def forward(self, x: Tensor, adj: Tensor) -> Tensor:
        h = self.conv1(x, adj).relu()
        return self.conv2(self.norm(h.flatten(0, 1)).view(h.shape), adj)


class DiffPool(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.assign, self.coarse = Block(7, 32), Block(7, 6), Block(32, 32)
        self.head = MLP([32, 32, 2], norm=None)

    def forward(self, data: Batch) -> tuple[Tensor, Tensor]:
        x, adj, link_loss, ent_loss = dense_diff_pool(
            self.embed(data.x, data.adj), data.adj, self.assign(data.x, data.adj), data.mask
        )
        return self.head(self.coarse(x, adj).mean(1)), link_loss + 0.1 * ent_loss


start = time.process_time()
torch.manual_seed(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
molecules, slices, _ = read_tu_data(os.environ["GNN_DATA_DIR"] + "/tu/MUTAG", "MUTAG")
molecules.edge_attr = None
del slices["edge_attr"]
count = len(molecules.y)
graphs = [ToDense(28)(separate(Data, molecules, i, slices, decrement=False)) for i in range(count)]

total = 0.0
for fold in range(4):
    model = DiffPool()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    train = [graph for i, graph in enumerate(graphs) if i % 4 != fold]
    loader = DenseDataLoader(train, batch_size=24, shuffle=True)
    for _ in range(40):
        for batch in loader:
            optimizer.zero_grad()
            logits, pool_loss = model(batch)
            (F.cross_entropy(logits, batch.y.view(-1)) + pool_loss).backward()
            optimizer.step()
    test = next(iter(DenseDataLoader(graphs[fold::4], batch_size=count)))
    with torch.no_grad():
        total += (model.eval()(test)[0].argmax(1) == test.y.view(-1)).float().mean().item()
seconds = time.process_time() - start
print(f"mean test accuracy {total / 4:.4f}, in {seconds:.2f} s of CPU after the imports")
