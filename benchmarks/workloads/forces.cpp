#include "benchmarks/workloads/forces.h"

#include <gnn/core/memory.h>
#include <gnn/datasets/xyz.h>
#include <gnn/layers/explain.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/random.h>
#include <gnn/potentials/schnet.h>
#include <gnn/train/adam.h>
#include <gnn/train/atoms_of.h>

#include "benchmarks/layer_checks.h"
#include "benchmarks/limit.h"
#include "benchmarks/measure.h"

namespace gnn::bench {
namespace {

constexpr SchNetOptions kSchNet = {.hidden_channels = 128, .num_interactions = 3, .cutoff = 5};

/// `cells` cubes of four atoms along each axis, with the atoms a little off their sites.
Atoms copper(int64_t cells, Device device) {
  constexpr float kSide = 3.61F;
  std::vector<float> sites;
  for (int64_t i = 0; i < 8 * cells * cells * cells; ++i) {
    const int64_t x = i % (2 * cells), y = i / (2 * cells) % (2 * cells),
                  z = i / (4 * cells * cells);
    if ((x + y + z) % 2 != 0) continue;
    for (const int64_t place : {x, y, z}) sites.push_back(static_cast<float>(place) * kSide / 2);
  }
  const int64_t count = std::ssize(sites) / 3;
  return {full({count}, 29, DType::Int64, device),
          tensor(sites, {count, 3}).to(device) + 0.05 * randn({count, 3}, device),
          eye(3, DType::Float32, device) * (kSide * static_cast<float>(cells))};
}

/// Holds the forces against gather and scatter over both directions. Returns the number of pairs.
int64_t check_forces(const SchNet& model, const Atoms& atoms, const Setting& setting) {
  const NoGradGuard no_grad;
  const Tensor fused = model.forward(atoms).forces;
  const NoFusionGuard no_fusion;
  const NeighborOptions space{atoms.batch, atoms.cell, atoms.pbc};
  const NeighborList list = neighbor_list(atoms.pos, model.cutoff(), space);
  const Tensor plain =
      model.forward(atoms, list.edge_index, edge_vectors(atoms.pos, list, space)).forces;
  check_against("forces", fused.reshape({1, -1}), plain.reshape({1, -1}), setting.precision);
  return list.edge_index.num_edges() / 2;
}

// An interaction has a filter network for each pair, and three products for each atom. Forces take
// each product twice, and training on them six times.
TaskWork work_of_schnet(int64_t atoms, int64_t pairs, bool trains) {
  const int64_t width = kSchNet.hidden_channels;
  const int64_t terms = pairs * (kSchNet.num_gaussians + width) + atoms * 3 * width;
  return {.flops =
              (trains ? 12.0 : 4.0) * static_cast<double>(kSchNet.num_interactions * terms * width),
          .bytes = static_cast<double>(atoms * 32)};
}

Report time_schnet(const std::function<void()>& step, const TaskWork& work,
                   const Setting& setting) {
  reset_peak_memory(setting.device);
  Report report = {{"ms", median_latency_ms(setting.device, step)}};
  report["peak_mb"] = peak_mb(setting.device);
  if (setting.profile) print_profile(step);
  report.update(find_limit(setting, work));
  return report;
}

}  // namespace

Report forces(const Setting& setting) {
  const Atoms atoms = copper(std::lround(10 * std::cbrt(setting.scale)), setting.device);
  SchNet model(kSchNet);
  model.to(setting.device);
  model.to(setting.dtype());
  model.eval();
  const PrecisionGuard precision(setting.precision.compute);
  const int64_t pairs = check_forces(model, atoms, setting);
  return time_schnet([&] { model.forward(atoms); }, work_of_schnet(atoms.z.numel(), pairs, false),
                     setting);
}

Report forces_train(const Setting& setting) {
  const char* root = std::getenv("GNN_DATA_DIR");
  std::vector<Data> frames;
  for (const XyzFrame& frame :
       read_xyz(std::filesystem::path(root != nullptr ? root : ".") / "atoms/ethanol/train.xyz")) {
    if (frames.size() < 32) frames.push_back(frame.data);
  }
  const Batch batch = Batch::from_data_list(frames).to(setting.device).to(DType::Float32);
  const Atoms atoms = atoms_of(batch);
  SchNet model(kSchNet);
  model.to(setting.device);
  Trainer trainer(model, Adam(), {.precision = setting.precision});
  const int64_t pairs = trainer.evaluate([&] { return check_forces(model, atoms, setting); });
  Tensor loss;
  const auto step = [&] {
    loss =
        trainer.step([&] { return mse_loss(model.forward(atoms).forces, batch.node("forces")); });
  };
  Report report = time_schnet(step, work_of_schnet(atoms.z.numel(), pairs, true), setting);
  if (!std::isfinite(loss.item())) throw Error("forces-train: the loss is not finite");
  report["loss"] = loss.item();
  return report;
}

}  // namespace gnn::bench
