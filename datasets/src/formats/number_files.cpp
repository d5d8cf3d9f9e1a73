#include "datasets/src/formats/number_files.h"

#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {

NumberFiles::NumberFiles(const Archive& archive, std::string_view ending, DType dtype)
    : archive_(archive), dtype_(dtype) {
  for (const std::string& name : archive.names()) {
    std::string key = lower_case(name);
    if (key.ends_with(".gz")) key.resize(key.size() - 3);
    const bool is_new = files_.emplace(key, name).second;
    if (!is_new || !('/' + key).ends_with(ending)) continue;
    GNN_CHECK(!found_, archive.path().string(), "holds several datasets, such as {}; name one",
              name);
    found_ = true;
    prefix_ = key.substr(0, key.size() + (ending.starts_with('/') ? 1 : 0) - ending.size());
  }
}

std::vector<std::string> NumberFiles::names() const {
  std::vector<std::string> names;
  for (const auto& entry : files_) {
    if (entry.first.starts_with(prefix_)) names.push_back(entry.first.substr(prefix_.size()));
  }
  return names;
}

std::string NumberFiles::path_of(const std::string& name) const {
  return (archive_.path() / (has(name) ? files_.at(prefix_ + name) : prefix_ + name)).string();
}

size_t NumberFiles::for_each_row(const std::string& name, size_t width, const OnRow& on_row) const {
  GNN_CHECK(has(name), path_of(name), "is missing");
  Rows rows{Lines(gunzip_by_name(archive_.open(files_.at(prefix_ + name))))};
  for (Row row; rows.next(row);) {
    if (width == 0) width = row.fields.size();
    rows.require_fields(row, width);
    on_row(rows, row);
  }
  return width;
}

std::vector<int64_t> NumberFiles::integers(const std::string& name, int64_t least,
                                           int64_t most) const {
  std::vector<int64_t> values;
  for_each_row(name, 1, [&](const Rows& rows, const Row& row) {
    values.push_back(rows.integer(row, 0, least, most));
  });
  return values;
}

Tensor NumberFiles::matrix(const std::string& name, int64_t rows, std::string_view noun,
                           Gaps gaps) const {
  if (!has(name)) return {};
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<int64_t> wholes;
  bool are_whole = true;
  int64_t count = 0;
  const auto width =
      static_cast<int64_t>(for_each_row(name, 0, [&](const Rows& file, const Row& row) {
        ++count;
        for (size_t c = 0; c < row.fields.size(); ++c) {
          const std::string& text = row.fields[c];
          const double value =
              gaps == Gaps::BecomeNaN && is_missing(text) ? NAN : file.number(row, c);
          dtype_ == DType::Float64 ? doubles.push_back(value)
                                   : floats.push_back(static_cast<float>(value));
          are_whole =
              are_whole && !text.empty() && text.find_first_not_of("+-0123456789") == text.npos;
          if (are_whole) wholes.push_back(file.integer(row, c));
        }
      }));
  GNN_CHECK(count == rows, path_of(name), "has {} rows, and needs one for each of the {} {}", count,
            rows, noun);
  if (width == 0) return {};
  if (are_whole) return tensor(wholes, {rows, width});
  return dtype_ == DType::Float64 ? tensor(doubles, {rows, width}) : tensor(floats, {rows, width});
}

}  // namespace gnn::detail
