#include "train/src/checkpoint/contents.h"

#include <gnn/train/checkpoint.h>

#include "distributed/internal/replicas.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/state_dict.h"

namespace gnn::detail {
namespace {

const std::string kFormat = "gnn checkpoint";
const std::string kVersionAttribute = "format_version";

}  // namespace

Dataset integer(int64_t value) { return tensor(std::vector{value}, {}); }
Dataset real(double value) { return tensor(std::vector{value}, {}); }
Dataset reals(const std::vector<double>& values) { return tensor(values); }

void write_contents(const std::filesystem::path& path, Datasets datasets, const Shards& shards) {
  datasets["format"] = kFormat;
  const StreamedTables tables = shards.take_from(datasets);
  // The others serve their rows while they wait.
  fail_together([&] {
    if (rank() == 0) write_hdf5(path, {{kVersionAttribute, kCheckpointVersion}}, datasets, tables);
  });
}

Contents::Contents(const std::filesystem::path& path, std::vector<std::string> roots,
                   const RowFilter& rows_of)
    : file_(path.string()) {
  const int64_t version = read_hdf5_attribute(path, kVersionAttribute).value_or(0);
  GNN_CHECK(version > 0, file_, "is an HDF5 file, but no gnn checkpoint: it has no {} from 1 up",
            kVersionAttribute);
  GNN_CHECK(version <= kCheckpointVersion, file_,
            "has format version {}, and this release reads up to {}; use a newer gnn", version,
            kCheckpointVersion);
  if (!roots.empty()) roots.emplace_back("format");
  datasets_ = read_hdf5(path, roots, rows_of);
  GNN_CHECK(text("format") == kFormat, file_,
            "is an HDF5 file, but no gnn checkpoint: its 'format' is not '{}'", kFormat);
}

std::vector<std::string> Contents::names_in(const std::string& group) const {
  const std::string prefix = group + '/';
  std::vector<std::string> names;
  for (auto entry = datasets_.lower_bound(prefix);
       entry != datasets_.end() && entry->first.starts_with(prefix); ++entry) {
    names.push_back(name_of_part(std::string_view(entry->first).substr(prefix.size())));
  }
  return names;
}

const Dataset* Contents::find(const std::string& path) {
  if (has(path)) return &datasets_.at(path);
  add_fault(fmt::format("'{}' is missing", path));
  return nullptr;
}

std::string Contents::text(const std::string& path) {
  const Dataset* found = find(path);
  if (const auto* text = std::get_if<std::string>(found)) return *text;
  if (found != nullptr) add_fault(fmt::format("'{}' is not text", path));
  return {};
}

Tensor Contents::tensor(const std::string& path) {
  const Dataset* found = find(path);
  if (const auto* values = std::get_if<Tensor>(found)) return *values;
  if (found != nullptr) add_fault(fmt::format("'{}' is text, not numbers", path));
  return {};
}

int64_t Contents::integer(const std::string& path, int64_t least, int64_t most) {
  const Tensor value = tensor(path);
  if (!value.defined()) return least;
  if (is_integer(value.dtype()) && value.numel() == 1) {
    const auto number = value.item<int64_t>();
    if (number >= least && number <= most) return number;
  }
  add_fault(fmt::format("'{}' is not one integer from {} to {}", path, least, most));
  return least;
}

std::vector<double> Contents::reals(const std::string& path) {
  const Tensor values = tensor(path);
  return values.defined() ? values.to_vector<double>() : std::vector<double>();
}

double Contents::real(const std::string& path) {
  const std::vector<double> values = reals(path);
  if (values.size() == 1) return values[0];
  if (has(path)) add_fault(fmt::format("'{}' is not one number", path));
  return 1;
}

StateDict Contents::tensors_in(const std::string& group) {
  StateDict state;
  for (const std::string& name : names_in(group)) {
    const Tensor value = tensor(path_in(group, name));
    if (value.defined()) state.emplace_back(name, value);
  }
  return state;
}

void Contents::refuse_faults() const { refuse_misfits(file_, faults_); }

}  // namespace gnn::detail
