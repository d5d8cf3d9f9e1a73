#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/indexing/csr_view.h"

namespace gnn::detail {

/// The most entries, rows or columns of anything sparse: sorted forms are held in int32.
inline constexpr int64_t kMaxIndex = std::numeric_limits<int32_t>::max();

/// How groups of more than `chunk` members are cut up, to balance the work on them.
struct Chunking {
  int32_t chunk;
  int32_t long_groups = 0, chunks = 0;
};

/// The usual `chunk` for an index of `count` elements.
int32_t chunk_length(Device device, int64_t count);

/// For an index in which no group has more than `longest` members: no cuts, if none are needed.
std::optional<Chunking> uncut(Device device, int64_t count, int64_t longest);

/// What the host knows of an index in [0, size).
struct IndexFacts {
  /// False is always safe.
  bool sorted = false;
  /// If it is not known, a GPU is waited for when the index is first sorted.
  std::optional<Chunking> chunking = {};
};

/// An index that is known to lie in [0, size), seen as putting its positions into `size` groups.
/// Each side of a sparse pattern is one, and so is the index of a gather or a scatter.
class Groups {
 public:
  /// Throws about the index at this position.
  using ReportBadIndex = std::function<void(int64_t position)>;

  /// Checks a vector of integers, once for as long as the tensor stands unchanged.
  static std::shared_ptr<const Groups> of(std::string_view op, const Tensor& index, int64_t size,
                                          const ReportBadIndex& report = {});

  /// What `of` gives from now on for a contiguous, read-only int64 index. Unless that is settled
  /// already, `facts` is called and vouches for the index.
  static std::shared_ptr<const Groups> of_frozen(const Tensor& index, int64_t size,
                                                 const std::function<IndexFacts()>& facts);

  Groups(Tensor index, int64_t size, const IndexFacts& facts);

  /// int64, contiguous and read-only.
  const Tensor& index() const { return index_; }
  int64_t size() const { return size_; }
  int64_t count() const { return index_.numel(); }
  /// Tells these groups from all others, in the keys of caches.
  uint64_t id() const { return id_; }

  /// int32 [size + 1]: where each group starts among the sorted positions.
  const Tensor& offsets() const { return layout().offsets; }
  /// int32: the positions, stably sorted by group. Undefined if they are so already.
  const Tensor& order() const { return layout().order; }
  /// int32 [size]: the size of each group.
  Tensor lengths() const;
  /// fp32 [size]: the size of each group, or 1 if it is empty. It divides a mean.
  const Tensor& divisors() const;

  /// The groups as rows, with these columns for their sorted entries.
  CsrView csr(const Tensor& columns) const;

 private:
  struct Layout {
    Tensor offsets, order;
    Chunking chunking;
    Tensor chunk_bounds = {}, long_rows = {}, first_chunks = {};
  };

  const Layout& layout() const;
  Layout make_layout() const;
  void cut_long_groups(Layout& sorted) const;

  Tensor index_;
  int64_t size_;
  IndexFacts facts_;
  uint64_t id_;
  DerivedCache derived_;
};

using GroupsPtr = std::shared_ptr<const Groups>;

void require_index(std::string_view op, const Tensor& index);

/// The largest index plus one.
int64_t size_covering(const Tensor& index);

/// A contiguous, read-only int64 tensor with these values: the tensor itself if it is one.
Tensor frozen_index(const Tensor& index);

}  // namespace gnn::detail
