#pragma once

// The files of TU and OGB datasets: rows of numbers, with no header.

#include <gnn/core/tensor.h>

#include <functional>

#include "io/internal/archive.h"
#include "io/internal/table/rows.h"

namespace gnn::detail {

/// An archive's text files, by their names in lower case and without ".gz".
class NumberFiles {
 public:
  /// Finds the one file whose name ends like this. `found()` is false if there is none.
  NumberFiles(const Archive& archive, std::string_view ending, DType dtype);
  /// Of the floating numbers that it gives.
  DType dtype() const { return dtype_; }
  bool found() const { return found_; }

  /// What stands before the ending. The names below are relative to it.
  const std::string& prefix() const { return prefix_; }
  void set_prefix(std::string prefix) { prefix_ = std::move(prefix); }
  std::vector<std::string> names() const;
  bool has(const std::string& name) const { return files_.contains(prefix_ + name); }
  /// For messages.
  std::string path_of(const std::string& name) const;

  using OnRow = std::function<void(const Rows& rows, const Row& row)>;
  /// Each row must have `width` fields; 0 takes the first row's. Returns the width.
  size_t for_each_row(const std::string& name, size_t width, const OnRow& on_row) const;

  /// One column of whole numbers in [least, most].
  std::vector<int64_t> integers(const std::string& name, int64_t least, int64_t most) const;

  enum class Gaps { Refused, BecomeNaN };
  /// [rows, columns]: int64 if every number is written as an integer, else dtype(). Undefined if
  /// there is no such file. `noun` says what the rows stand for.
  Tensor matrix(const std::string& name, int64_t rows, std::string_view noun,
                Gaps gaps = Gaps::Refused) const;

 private:
  const Archive& archive_;
  DType dtype_;
  std::map<std::string, std::string> files_;
  std::string prefix_;
  bool found_ = false;
};

}  // namespace gnn::detail
