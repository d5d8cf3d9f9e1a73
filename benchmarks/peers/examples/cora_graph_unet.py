"""examples/cora_graph_unet.cpp in PyG. It takes a seed, and reads $GNN_DATA_DIR."""

import os
import sys
import time

import torch
import torch.nn.functional as F
from torch_geometric.io import read_planetoid_data
from torch_geometric.nn import GraphUNet
from torch_geometric.utils import dropout_edge

start = time.process_time()
torch.manual_seed(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
data = read_planetoid_data(os.environ["GNN_DATA_DIR"] + "/planetoid", "cora")
model = GraphUNet(data.num_features, 32, int(data.y.max()) + 1, 3, pool_ratios=[2000, 0.5])
optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=0.001)

best = test = 0.0
for epoch in range(1, 51):
    optimizer.zero_grad()
    kept, _ = dropout_edge(data.edge_index, 0.2, force_undirected=True)
    out = model(F.dropout(data.x, 0.92), kept)
    F.cross_entropy(out[data.train_mask], data.y[data.train_mask]).backward()
    optimizer.step()
    if epoch % 5 != 0:
        continue
    with torch.no_grad():
        right = (model(data.x, data.edge_index).argmax(1) == data.y).float()
    if (val := right[data.val_mask].mean().item()) > best:
        best, test = val, right[data.test_mask].mean().item()
print(f"test accuracy {test:.4f}, in {time.process_time() - start:.2f} s of CPU after the imports")
