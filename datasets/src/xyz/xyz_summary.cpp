#include <gnn/datasets/xyz.h>
#include <gnn/datasets/xyz_summary.h>
#include <gnn/indexing/count.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/neighbor_list.h>

#include <set>

#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

void add_pairs_to(XyzSummary& summary, const Data& atoms, double cutoff) {
  const EdgeIndex edges =
      neighbor_list(atoms.pos, cutoff, {.cell = atoms.graph("cell"), .pbc = atoms.graph("pbc")})
          .edge_index;
  summary.pairs += edges.num_edges();
  summary.own_images += sum(edges.source() == edges.target()).item<int64_t>();
  summary.isolated_atoms +=
      sum(bincount(edges.target(), {}, atoms.num_nodes()) == 0).item<int64_t>();
}

}  // namespace

XyzSummary summarize_xyz(const std::filesystem::path& path, std::optional<double> cutoff) {
  XyzSummary summary;
  for (const XyzFrame& frame : read_xyz(path)) {
    const Data& atoms = frame.data;
    ++summary.frames;
    summary.periodic_frames += any(atoms.graph("pbc")).item<int64_t>();
    summary.atoms += atoms.num_nodes();
    for (const int64_t number : atoms.node("z").to_vector<int64_t>()) ++summary.elements[number];
    std::set<std::string> names;
    for (const auto& attribute : atoms.attributes) names.insert(attribute.first.second);
    for (const std::string& name : names) {
      if (name != "z" && name != "cell" && name != "pbc") ++summary.frames_with[name];
    }
    if (!cutoff) {
      summary.isolated_atoms += atoms.num_nodes();
      continue;
    }
    try {
      add_pairs_to(summary, atoms, *cutoff);
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      detail::fail(path.string(), "frame {}: {}", summary.frames, error.what());
    }
  }
  return summary;
}

}  // namespace gnn
