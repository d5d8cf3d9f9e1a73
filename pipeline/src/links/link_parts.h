#pragma once

// The split of `gnn train --task link`. Unlike random_link_split, it decides by the ids of a link's
// ends, and so a checkpoint keeps it in four numbers: sorting or adding rows moves no link.

#include <gnn/datasets/related_tables.h>
#include <gnn/pipeline/notes.h>

#include <array>
#include <limits>

namespace gnn::pipeline {

/// Pairs of nodes are ordered by the time of their first link, and then by a hash of their ids.
using LinkKey = std::pair<double, uint64_t>;
/// The first keys of validation and of the test.
using LinkCuts = std::array<LinkKey, 2>;

/// The time of a link that has none.
inline constexpr double kNoTime = std::numeric_limits<double>::lowest();
inline bool is_by_time(const LinkCuts& cuts) { return cuts[1].first != kNoTime; }

/// On the CPU. No link stands twice.
struct Links {
  /// int64 [n].
  Tensor sources, targets;
  /// fp64 [n], or undefined.
  Tensor ratings = {};

  int64_t size() const { return sources.numel(); }
  Links operator[](const Tensor& rows) const;
};

struct LinkParts {
  Links train, val, test;
  LinkCuts cuts;
  /// Of the column of times, if the split is by time.
  std::string time_name = {};
};

struct LinkPartsOptions {
  /// Otherwise, among nodes of one type, a link and its reverse are one link.
  bool is_directed = true;
  uint64_t seed = 0;
  /// By default they leave a tenth of the pairs each to validation and to the test.
  std::optional<LinkCuts> cuts = {};
};

/// All rows that join two nodes, in either direction, go to one part. Throws if a part is empty.
LinkParts split_links(const RelatedTables& tables, const Relation& relation,
                      const LinkPartsOptions& options, const NoteHandler& on_note);

/// Each link once, as training sees them: among nodes of one type with no loop, and unless
/// `is_directed` in one direction.
EdgeIndex distinct_links(const EdgeIndex& edges, bool is_one_type, bool is_directed);

/// Rows dealt at random into groups of about one size, by the process's generator.
class Deal {
 public:
  /// Rows with the same key, which is int64, go to one group.
  Deal(const Tensor& keys, int64_t groups);

  Tensor group(int64_t i) const { return order_.slice(0, starts_[i], starts_[i + 1]); }
  Tensor all_but(int64_t i) const;

 private:
  Tensor order_;
  std::vector<int64_t> starts_;
};

}  // namespace gnn::pipeline
