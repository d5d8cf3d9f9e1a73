"""examples/mutag_gmt.cpp in PyG. The argument is the seed."""

import os
import sys
import time

import torch
from torch.nn.functional import cross_entropy
from torch_geometric.data import Batch, InMemoryDataset
from torch_geometric.io import read_tu_data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import MLP, GINConv, GraphMultisetTransformer


class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = GINConv(MLP([7, 16, 16]))
        self.conv2 = GINConv(MLP([16, 16, 16]))
        self.conv3 = GINConv(MLP([16, 16, 16]))
        self.pool = GraphMultisetTransformer(48, 4, heads=4)
        self.head = MLP([48, 32, 2], dropout=0.5, norm=None)

    def forward(self, data: Batch) -> torch.Tensor:
        x1 = self.conv1(data.x, data.edge_index).relu()
        x2 = self.conv2(x1, data.edge_index).relu()
        x3 = self.conv3(x2, data.edge_index).relu()
        return self.head(self.pool(torch.cat([x1, x2, x3], 1), data.batch))


start = time.perf_counter()
torch.manual_seed(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
graphs = InMemoryDataset()
graphs.data, graphs.slices, _ = read_tu_data(os.environ["GNN_DATA_DIR"] + "/tu/MUTAG", "MUTAG")
fold_of = torch.arange(len(graphs)) % 5

total = 0.0
for fold in range(5):
    model = Net()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=1e-4)
    loader = DataLoader(list(graphs[fold_of != fold]), batch_size=32, shuffle=True)
    for _ in range(25):
        for batch in loader:
            optimizer.zero_grad()
            cross_entropy(model(batch), batch.y).backward()
            optimizer.step()
    test = Batch.from_data_list(list(graphs[fold_of == fold]))
    with torch.no_grad():
        total += (model.eval()(test).argmax(1) == test.y).float().mean()
print(f"test accuracy {total / 5:.4f}  seconds without imports {time.perf_counter() - start:.2f}")
