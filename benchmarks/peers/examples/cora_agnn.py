"""examples/cora_agnn.cpp in PyG. The argument is the seed."""

import os
import sys
import time

import torch
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.data import Data
from torch_geometric.io import read_planetoid_data
from torch_geometric.nn import AGNNConv
from torch_geometric.transforms import NormalizeFeatures


class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lin1 = torch.nn.Linear(1433, 16)
        self.prop1 = AGNNConv(requires_grad=False)
        self.prop2 = AGNNConv()
        self.lin2 = torch.nn.Linear(16, 7)

    def forward(self, data: Data) -> torch.Tensor:
        h = self.lin1(dropout(data.x, 0.5, self.training)).relu()
        h = self.prop2(self.prop1(h, data.edge_index), data.edge_index)
        return self.lin2(dropout(h, 0.5, self.training))


start = time.perf_counter()
torch.manual_seed(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
data = NormalizeFeatures()(read_planetoid_data(os.environ["GNN_DATA_DIR"] + "/planetoid", "Cora"))
model = Net()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)

best = test = 0.0
for _ in range(200):
    optimizer.zero_grad()
    cross_entropy(model.train()(data)[data.train_mask], data.y[data.train_mask]).backward()
    optimizer.step()
    with torch.no_grad():
        right = (model.eval()(data).argmax(1) == data.y).float()
    if right[data.val_mask].mean() > best:
        best, test = right[data.val_mask].mean(), right[data.test_mask].mean()
print(f"test accuracy {test:.4f}  seconds without imports {time.perf_counter() - start:.2f}")
