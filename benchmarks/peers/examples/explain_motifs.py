"""examples/explain_motifs.cpp in PyG, on the edges that it wrote to the .npy of the argument."""

import sys
import time

import numpy as np
import torch
import torch.nn.functional as F
import torch_geometric.transforms as T
from torch_geometric.data import Data
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GCN
from torch_geometric.utils import k_hop_subgraph

start = time.process_time()
torch.manual_seed(0)
edges = torch.from_numpy(np.load(sys.argv[1]))
labels = torch.tensor([0] * 300 + [1, 1, 2, 2, 3] * 80)
data = T.Constant()(Data(edge_index=edges, y=labels, num_nodes=700))
test = torch.arange(data.num_nodes) % 6 == 0

model = GCN(in_channels=1, hidden_channels=20, num_layers=3, out_channels=4)
optimizer = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=0.005)
for _ in range(800):
    optimizer.zero_grad()
    F.cross_entropy(model(data.x, edges)[~test], data.y[~test]).backward()
    optimizer.step()
print(f"test accuracy {(model(data.x, edges).argmax(1) == data.y)[test].float().mean():.4f}")

config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
explainer = Explainer(model, GNNExplainer(epochs=100), "phenomenon", config, "attributes", "object")
scores, truth = [], []
for node in range(400, data.num_nodes, 37):
    why = explainer(data.x, edges, index=node, target=data.y)
    near = k_hop_subgraph(node, 3, edges)[3]
    scores.append(why.edge_mask[near])
    truth.append((edges >= 300).all(0)[near])
score, is_house = torch.cat(scores), torch.cat(truth)
auc = (score[is_house, None] - score[~is_house]).sign().mean() / 2 + 0.5
print(f"edge AUC {auc:.4f}, {time.process_time() - start:.2f} s of CPU")
