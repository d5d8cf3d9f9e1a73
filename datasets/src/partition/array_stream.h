#pragma once

// The arrays of an `.npz`, or of a folder of `.npy` files, a few rows at a time.

#include <functional>
#include <span>

#include "io/internal/archive.h"
#include "io/internal/npy.h"

namespace gnn::detail {

class ArrayStream {
 public:
  /// Throws if the member is shorter than its header says.
  ArrayStream(const Archive& archive, const std::string& member);

  const NpyLayout& layout() const { return layout_; }
  const std::string& name() const { return input_->name(); }
  /// The next elements. With the last of them, a zip's checksum is compared.
  Tensor read(const Shape& shape, DType dtype);

 private:
  InputPtr input_;
  NpyLayout layout_;
  int64_t left_;
};

/// An array of [2, edges] or [edges, 2], in either order of its bytes.
class EdgeStream {
 public:
  using Visit = std::function<void(int64_t first, std::span<const int64_t> sources,
                                   std::span<const int64_t> targets)>;

  /// `archive` must outlive it. `prefers_pairs` settles an array of [2, 2].
  EdgeStream(const Archive& archive, std::string member, bool prefers_pairs, int64_t at_once);

  int64_t size() const { return size_; }
  /// Visits all edges in their order, and at least once. Throws at a node outside [0, nodes).
  void for_each(int64_t nodes, const Visit& visit) const;

 private:
  const Archive& archive_;
  std::string member_;
  int64_t at_once_, size_ = 0;
  bool is_stored_in_pairs_ = false;
};

}  // namespace gnn::detail
