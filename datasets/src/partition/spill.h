#pragma once

#include <filesystem>

#include "datasets/internal/part_rows.h"

namespace gnn::detail {

/// Rows that wait on the disk, in numbered piles of a name. Its folder goes away with it.
class Spill {
 public:
  explicit Spill(std::filesystem::path folder);
  ~Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;

  void append(const std::string& name, int64_t pile, const Tensor& rows);
  /// Appends each row to the pile of its part.
  void deal(const std::string& name, const ByPart& piles, const Tensor& rows);
  /// Something must have been appended under the name, to any pile.
  Tensor read(const std::string& name, int64_t pile) const;
  /// Reads it for the last time.
  Tensor take(const std::string& name, int64_t pile);
  void drop(const std::string& name, int64_t pile);

 private:
  struct Form {
    size_t number;
    Shape shape;
    DType dtype;
  };

  std::filesystem::path file_of(const std::string& name, int64_t pile) const;

  std::filesystem::path folder_;
  std::map<std::string, Form> forms_;
};

}  // namespace gnn::detail
