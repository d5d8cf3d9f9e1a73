#pragma once

// The models that scripts/import_fixtures has exported, and what PyTorch gives for them.

#include <gnn/importer/import_model.h>
#include <gnn/io/npy.h>

#include "io/internal/archive.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

#define GNN_SKIP_WITHOUT_ONNX() \
  if (!GNN_WITH_ONNX) GTEST_SKIP() << "this build reads no ONNX"

namespace gnn::test {

class Zoo {
 public:
  using Arrays = std::map<std::string, Tensor>;

  /// Without the suffix.
  std::vector<std::string> models() const {
    std::vector<std::string> all;
    for (const std::string& name : archive_.names()) {
      if (name.ends_with(".npz")) all.push_back(name.substr(0, name.size() - 4));
    }
    return all;
  }

  /// The model's file from each exporter that can write it.
  std::vector<std::string> files_of(const std::string& model) const {
    std::vector<std::string> all;
    for (const std::string_view suffix : {".pt2", ".core.pt2", ".onnx", ".traced.onnx"}) {
      const std::string name = model + std::string(suffix);
      if (archive_.has(name) && (GNN_WITH_ONNX || suffix.ends_with("pt2"))) all.push_back(name);
    }
    return all;
  }

  std::string bytes(const std::string& name) const {
    const detail::InputPtr input = archive_.open(name);
    return input->read(input->bytes_left());
  }
  std::string path(const std::string& name) const { return scratch.write(name, bytes(name)); }
  std::shared_ptr<ImportedModel> open(const std::string& name) const {
    return import_model(path(name));
  }

  /// Of the model that `name` is a file of.
  Arrays arrays(const std::string& name) const {
    const StateDict all = read_npz(path(name.substr(0, name.find('.')) + ".npz"));
    return {all.begin(), all.end()};
  }

  /// In the order that all of the zoo's models take them. `graph` is "" or "no_edges.".
  static std::vector<Tensor> inputs(const Arrays& arrays, const std::string& graph = "") {
    std::vector<Tensor> all;
    for (const char* name :
         {"x", "x_0", "pos", "z", "edge_index", "edge_weight", "edge_attr", "edge_type", "batch"}) {
      if (const auto found = arrays.find(graph + "input." + name); found != arrays.end())
        all.push_back(found->second);
    }
    return all;
  }

  Scratch scratch;

 private:
  detail::Archive archive_{fixture("imported.zip")};
};

}  // namespace gnn::test
