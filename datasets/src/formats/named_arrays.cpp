// Our plain layout has PyG's names. The others are those of Shchur et al. 2018, which are SciPy's
// CSR arrays under the prefixes adj_ and attr_, and of Platonov et al. 2023.

#include "datasets/src/formats/named_arrays.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/segment.h>

#include "data/internal/fields.h"
#include "datasets/internal/labels.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/split.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/indexing/gather.h"
#include "io/internal/file.h"
#include "sparse/internal/ranges.h"

namespace gnn::detail {
namespace {

class Layout {
 public:
  Layout(const NamedArrays& source, const ReadOptions& options)
      : source_(source), file_(source.file), options_(options), unread_(source.arrays) {}

  GraphDataset read() {
    Batch& data = dataset_.data;
    data.x = has("attr_indptr")
                 ? Features(csr("attr_"))
                 : Features(features({"x", "node_features", "features", "attr_matrix"}));
    const Tensor labels = take_labels();
    has("adj_indptr") ? read_adjacency() : read_edges(labels);
    data.edge_attr = features({"edge_attr"});
    read_attributes();
    require_consistent(file_, data);
    require_node_indices(file_, data);
    read_graphs(labels);
    read_labels(labels);
    require_points_alone();
    note_unread();
    return std::move(dataset_);
  }

  GraphDataset read_labels_alone(int64_t nodes, std::vector<std::string>& unread) {
    // It takes no memory, and tells the count of nodes.
    dataset_.data.time = tensor({false}).expand({nodes});
    read_labels(take_labels());
    dataset_.data.time = {};
    for (const auto& entry : unread_) unread.push_back(entry.first);
    return std::move(dataset_);
  }

 private:
  using Names = std::initializer_list<std::string>;

  Tensor take_labels() { return take({"y", "node_labels", "labels", "label"}); }

  void read_labels(const Tensor& labels) {
    Batch& data = dataset_.data;
    if (labels.defined()) {
      set_labels(dataset_, file_, labels, options_.task,
                 source_.is_our_own ? ClassNumbers::Final : ClassNumbers::Kept);
    }
    data.train_mask = mask({"train_mask", "train_masks", "train_idx"});
    data.val_mask = mask({"val_mask", "val_masks", "valid_mask", "val_idx", "valid_idx"});
    data.test_mask = mask({"test_mask", "test_masks", "test_idx"});
  }

  bool has(const std::string& name) const { return source_.arrays.contains(name); }

  /// The first of `names` that is there, or an undefined tensor.
  Tensor take(Names names, std::optional<DType> dtype = {}) {
    const auto* name = std::ranges::find_if(names, [&](const auto& one) { return has(one); });
    if (name == names.end()) return {};
    last_name_ = *name;
    unread_.erase(*name);
    return source_.arrays.at(*name)(dtype);
  }

  Tensor required(const std::string& name, DType dtype) {
    GNN_CHECK(has(name), file_, "lacks the array '{}'", name);
    return take({name}, dtype);
  }

  void require_shape(bool holds, const Tensor& array, std::string_view wanted) const {
    GNN_CHECK(holds, file_, "'{}' has the shape {}, and needs {}", last_name_,
              to_string(array.shape()), wanted);
  }

  Tensor features(Names names) {
    // In many graphs, such as molecules, integers stand for categories.
    const bool keeps_integers = source_.is_our_own || has("ptr") || has("batch");
    Tensor x = take(names, keeps_integers ? std::nullopt : std::optional(options_.dtype));
    if (!x.defined()) return x;
    require_shape(x.dim() == 1 || x.dim() == 2, x, "[rows, features]");
    x = x.to(is_integer(x.dtype()) ? DType::Int64 : options_.dtype);
    if (x.dim() == 2 && x.size(1) == 0) return {};
    return x.dim() == 1 ? x.unsqueeze(1) : x;
  }

  SparseMatrix csr(const std::string& prefix) {
    const Tensor shape = required(prefix + "shape", DType::Int64);
    require_shape(shape.shape() == Shape{2}, shape, "[2]");
    const Tensor ptr = required(prefix + "indptr", DType::Int64);
    const Tensor columns = required(prefix + "indices", DType::Int64);
    const Tensor values = required(prefix + "data", options_.dtype);
    const Shape sizes = shape.to_vector<int64_t>();
    plausible_nodes(file_, sizes[0], ptr.numel());
    plausible_nodes(file_, sizes[1], ptr.numel() + columns.numel());
    return in_file(prefix + "*", [&] {
      return SparseMatrix::from_csr(ptr, columns, values, sizes[0], sizes[1]);
    });
  }

  template <class Build>
  std::invoke_result_t<Build> in_file(const std::string& name, const Build& build) const try {
    return build();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    fail(file_, "in '{}': {}", name, error.what());
  }

  void read_adjacency() {
    const SparseMatrix matrix = csr("adj_");
    GNN_CHECK(matrix.rows() == matrix.cols(), file_, "adj_shape is {} by {}, and must be square",
              matrix.rows(), matrix.cols());
    set_edges(dataset_.data, matrix);
  }

  int64_t count_nodes(const Tensor& ends, const Tensor& labels) {
    const Features& x = dataset_.data.x;
    if (const Tensor stated = take({"num_nodes"}, DType::Int64); stated.defined()) {
      require_shape(stated.numel() == 1, stated, "one number");
      return plausible_nodes(
          file_, stated.item<int64_t>(),
          ends.numel() + (x.defined() ? x.size(0) : 0) + (labels.defined() ? labels.numel() : 0));
    }
    if (x.defined()) return x.size(0);
    if (!source_.has_edges()) {
      const Tensor pos = take({"pos"});
      require_shape(pos.dim() > 0 && pos.numel() >= pos.size(0), pos, "a row for each node");
      return pos.size(0);
    }
    if (has("batch")) return take({"batch"}).numel();
    if (has("ptr")) {
      const Tensor ptr = take({"ptr"}, DType::Int64);
      return plausible_nodes(file_, ptr.numel() > 0 ? amax(ptr).item<int64_t>() : 0, ends.numel());
    }
    if (labels.defined() && labels.dim() > 0 && labels.numel() > 0) return labels.size(0);
    const int64_t last = ends.numel() > 0 ? amax(ends).item<int64_t>() : -1;
    return plausible_nodes(file_, std::min(last, INT64_MAX - 1) + 1, ends.numel());
  }

  void read_edges(const Tensor& labels) {
    Tensor ends = take({"edge_index", "edges"}, DType::Int64);
    const std::string name = last_name_;
    if (!ends.defined() || ends.numel() == 0) ends = empty({2, 0}, DType::Int64);
    require_shape(ends.dim() == 2 && (ends.size(0) == 2 || ends.size(1) == 2), ends,
                  "[2, edges] or [edges, 2]");
    const bool holds_pairs = ends.size(1) == 2 && (ends.size(0) != 2 || name == "edges");
    const int64_t nodes = count_nodes(ends, labels);
    dataset_.data.edge_index =
        in_file(name, [&] { return EdgeIndex(holds_pairs ? ends.t() : freeze(ends), nodes); });
    Tensor weights = take({"edge_weight"}, options_.dtype);
    if (!weights.defined()) return;
    if (weights.dim() == 2 && weights.size(1) == 1) weights = weights.squeeze(1);
    require_shape(weights.dim() == 1, weights, "[edges]");
    dataset_.data.edge_weight = weights;
  }

  /// Undefined for dates, text and other types that no tensor has.
  Tensor numbers_if_any(const std::string& name) const try {
    return source_.arrays.at(name)({});
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error&) {
    if (source_.is_our_own) throw;
    return {};
  }

  Tensor in_wanted_type(const std::string& name, const Tensor& values) const {
    if (source_.is_our_own || !values.is_floating() || name == "time") return values;
    Tensor cast = values.to(options_.dtype);
    GNN_CHECK(!any(isinf(cast) & isfinite(values)).item<bool>(), file_,
              "{} has a number too large for float32; read it in float64", name);
    return cast;
  }

  /// With arrays that were passed over, one of them is likely the edges under another name.
  void require_points_alone() {
    if (source_.has_edges()) return;
    for (const auto& [name, read] : unread_) {
      const Tensor values = numbers_if_any(name);
      GNN_CHECK(
          !values.defined() || !is_integer(values.dtype()) || values.dim() != 2 ||
              (values.size(0) != 2 && values.size(1) != 2),
          file_,
          "has no edge_index. If {} holds the edges, name it so; if not, name it as an attribute",
          excerpt(name));
    }
    dataset_.notes.push_back(file_ + ": has no edge_index, and is read as points with no edges");
  }

  void read_attributes() {
    Batch& data = dataset_.data;
    // Arrays of these two names that are not the nodes' are passed over.
    for (const std::string name : {"pos", "time"}) {
      if (!has(name)) continue;
      const Tensor values = numbers_if_any(name);
      if (!values.defined() || values.dim() == 0 || values.size(0) != data.num_nodes()) continue;
      unread_.erase(name);
      data.node(name) = in_wanted_type(name, values);
    }
    for (const auto& [key, read] : source_.arrays) {
      const size_t dot = key.find('.');
      const auto* owner = std::ranges::find(kOwners, key.substr(0, dot), &Named<Owner>::first);
      if (dot == key.npos || owner == std::end(kOwners)) continue;
      const Field field = in_file(
          key, [&, &name = key] { return field_named(owner->second, name.substr(dot + 1)); });
      field.in(data) = in_wanted_type(field.name, take({key}));
    }
  }

  Tensor graph_starts() {
    const Tensor batch = take({"batch"}, DType::Int64);
    if (has("ptr") || !batch.defined()) return take({"ptr"}, DType::Int64);
    const int64_t graphs = plausible_nodes(file_, size_covering(batch), batch.numel());
    return in_file("batch", [&] { return index2ptr(batch, graphs); });
  }

  /// With a label for each node, many graphs are one to learn from, and `batch` serves the norms.
  void read_graphs(const Tensor& labels) {
    const Tensor ptr = graph_starts();
    Batch& data = dataset_.data;
    if (ptr.defined()) cut_into_graphs(data, file_, ptr);
    require_graph_rows(file_, data, data.num_graphs());
    if (!ptr.defined()) return;
    const int64_t rows = labels.defined() && labels.dim() > 0 ? labels.size(0) : -1;
    if (rows == data.num_nodes() && rows != data.num_graphs())
      data.ptr = data.edge_ptr = data.label_ptr = {};
  }

  /// From flags, one set of flags for each split, or positions.
  Tensor mask(Names names) {
    Tensor given = take(names);
    if (!given.defined()) return given;
    const bool is_bool = given.dtype() == DType::Bool;
    given = take(names, DType::Int64);
    const int64_t rows = count_label_rows(dataset_);
    const bool are_flags =
        is_bool || (!last_name_.ends_with("_idx") && all((given == 0) | (given == 1)).item<bool>());
    if (!are_flags) {
      require_shape(given.dim() == 1, given, "one dimension, as it holds positions");
      return in_file(last_name_, [&] { return index_to_mask(given, rows); });
    }
    if (given.dim() == 2 && given.size(0) == rows && !last_name_.ends_with("masks"))
      given = given.t();
    require_shape((given.dim() == 1 || given.dim() == 2) && given.size(-1) == rows, given,
                  fmt::format("{} flags for each split", rows));
    if (given.dim() == 1) given = given.unsqueeze(0);
    return given[choose_split(dataset_, file_, given.size(0), options_)] != 0;
  }

  void note_unread() {
    if (unread_.empty()) return;
    std::vector<std::string> names;
    names.reserve(unread_.size());
    for (const auto& entry : unread_) names.push_back(entry.first);
    dataset_.notes.push_back(
        fmt::format("{}: arrays passed over: {}", file_, name_list(std::move(names))));
  }

  const NamedArrays& source_;
  const std::string& file_;
  const ReadOptions& options_;
  std::map<std::string, ReadArray> unread_;
  std::string last_name_;
  GraphDataset dataset_;
};

}  // namespace

bool NamedArrays::has_edges() const {
  return arrays.contains("edge_index") || arrays.contains("edges") || arrays.contains("adj_indptr");
}

GraphDataset dataset_of_arrays(const NamedArrays& arrays, const ReadOptions& options) {
  GNN_CHECK(
      arrays.has_edges() || arrays.arrays.contains("pos"), arrays.file,
      "has no edges: it needs an array named edge_index, edges or adj_indptr, or points in pos{}",
      arrays.arrays.empty()
          ? ""
          : fmt::format(", and has names such as {}", excerpt(arrays.arrays.begin()->first)));
  return Layout(arrays, options).read();
}

GraphDataset labels_of_arrays(const NamedArrays& arrays, int64_t nodes, const ReadOptions& options,
                              std::vector<std::string>& unread) {
  return Layout(arrays, options).read_labels_alone(nodes, unread);
}

std::string array_key(const std::string& member) {
  const std::string stem = std::filesystem::path(member).stem().string();
  const size_t dot = std::min(stem.find('.'), stem.size());
  return lower_case(stem.substr(0, dot)) + stem.substr(dot);
}

}  // namespace gnn::detail
