"""examples/cora_sign.cpp in PyG."""

import os
import time

import torch
import torch.nn.functional as F
import torch_geometric.transforms as T
from torch_geometric.data import Data
from torch_geometric.io import read_planetoid_data

HOPS, HIDDEN, RUNS = 2, 64, 5


class Net(torch.nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.lin = torch.nn.Linear((HOPS + 1) * HIDDEN, classes)
        self.lins = torch.nn.ModuleList(torch.nn.Linear(features, HIDDEN) for _ in range(HOPS + 1))

    def forward(self, rows: Data) -> torch.Tensor:
        hs = [lin(rows[f"x{i or ''}"]) for i, lin in enumerate(self.lins)]
        return self.lin(F.dropout(torch.cat(hs, 1).relu(), 0.5, self.training))


def accuracy(model: Net, rows: Data) -> float:
    with torch.no_grad():
        return float((model(rows).argmax(1) == rows.y).float().mean())


start = time.process_time()
torch.manual_seed(0)
prepare = T.Compose([T.NormalizeFeatures(), T.SIGN(HOPS)])
data = prepare(read_planetoid_data(os.environ["GNN_DATA_DIR"] + "/planetoid", "Cora"))
train, val, test = map(data.subgraph, (data.train_mask, data.val_mask, data.test_mask))
total = 0.0
for _ in range(RUNS):
    model = Net(data.num_features, int(data.y.max()) + 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    best = score = 0.0
    for _ in range(100):
        model.train()
        optimizer.zero_grad()
        F.cross_entropy(model(train), train.y).backward()
        optimizer.step()
        model.eval()
        if (found := accuracy(model, val)) > best:
            best, score = found, accuracy(model, test)
    total += score
print(f"test accuracy {total / RUNS:.4f}, {time.process_time() - start:.2f} s of CPU")
