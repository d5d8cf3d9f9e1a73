#pragma once

// The names that the manual's fragments use without declaring them. scripts/doc_code.py includes
// this ahead of them; nothing is linked, so nothing is defined.

#include <gnn/gnn.h>

#include <filesystem>
#include <iostream>

namespace manual {

/// Stands for a user's model or layer, whatever it takes.
struct Model : gnn::Module, gnn::Callable<Model> {
  gnn::Tensor forward(const gnn::Data& data) const;
  gnn::Tensor forward(const gnn::FeaturePair& x, const gnn::EdgeIndex& edges,
                      const gnn::Tensor& edge_attr = {}) const;
};

extern Model model, other_model, net, conv;
extern std::vector<Model*> convs;
extern std::string json;

extern gnn::Device device;
extern gnn::Data data, held_out;
extern gnn::SampledBatch batch;
extern std::vector<gnn::Batch> batches;
extern gnn::EdgeIndex edges;
extern gnn::Tensor x, h, edge_attr;
extern int i;

extern gnn::Trainer trainer;
extern gnn::Adam optimizer;
extern gnn::FitPlan plan;
extern gnn::LossFunction loss;

}  // namespace manual
