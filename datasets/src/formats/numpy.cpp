#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/named_arrays.h"
#include "datasets/src/graph_parts.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "io/internal/npy.h"

namespace gnn::detail {
namespace {

/// scipy.sparse.save_npz gives its CSR arrays no prefix.
void rename_scipy_matrix(const Archive& archive, NamedArrays& source) {
  const InputPtr format = archive.open("format.npy");
  GNN_CHECK(format->bytes_left() < 256 && format->read(format->bytes_left()).ends_with("csr"),
            source.file, "holds a SciPy matrix that is not CSR; save its tocsr()");
  std::map<std::string, ReadArray> renamed;
  for (const std::string part : {"data", "indices", "indptr", "shape"}) {
    if (source.arrays.contains(part)) renamed["adj_" + part] = source.arrays.at(part);
  }
  source.arrays = renamed;
}

}  // namespace

std::optional<GraphDataset> read_numpy_archive(const Archive& archive, const ReadOptions& options) {
  NamedArrays source{archive.path().string()};
  for (const std::string& name : archive.names()) {
    const std::filesystem::path path = lower_case(name);
    if (path.extension() != ".npy" || holds_none(*archive.open(name))) continue;
    const auto read = [&archive, name](std::optional<DType> dtype) {
      return read_npy(*archive.open(name), dtype);
    };
    const std::string key = array_key(name);
    GNN_CHECK(source.arrays.emplace(key, read).second, source.file, "holds several arrays named {}",
              excerpt(key));
  }
  if (archive.has("format.npy") && !source.has_edges()) rename_scipy_matrix(archive, source);
  if (source.arrays.empty()) return std::nullopt;
  return dataset_of_arrays(source, options);
}

GraphDataset read_npy_graph(const std::filesystem::path& path, DType dtype) {
  const auto read = [&](std::optional<DType> as) { return read_npy(*open_file(path), as); };
  const Tensor array = read({});
  if (array.dim() != 2 || array.size(0) != array.size(1) || array.size(0) == 2) {
    return dataset_of_arrays({path.string(), {{"edge_index", read}}}, {});
  }
  GraphDataset dataset;
  set_edges(dataset.data, SparseMatrix::from_dense(array.to(dtype)));
  return dataset;
}

}  // namespace gnn::detail
