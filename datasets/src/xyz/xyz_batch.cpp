#include <gnn/datasets/xyz_batch.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn {

Batch batch_of(const std::vector<XyzFrame>& frames, const std::vector<std::string>& names) {
  std::vector<Data> graphs;
  graphs.reserve(frames.size());
  for (const XyzFrame& frame : frames) {
    Data& kept = graphs.emplace_back(Data{.pos = frame.data.pos});
    const auto keep = [&](Owner owner, const std::string& name) {
      if (!frame.data.has(owner, name)) return false;
      kept.attribute(owner, name) = frame.data.attribute(owner, name);
      return true;
    };
    keep(Owner::Node, "z");
    keep(Owner::Graph, "cell");
    keep(Owner::Graph, "pbc");
    for (const std::string& name : names) {
      const bool is_column = keep(Owner::Node, name), is_value = keep(Owner::Graph, name);
      GNN_CHECK(is_column || is_value, "batch_of", "frame {} has no {}", graphs.size(),
                detail::excerpt(name));
    }
  }
  return Batch::from_data_list(graphs);
}

}  // namespace gnn
