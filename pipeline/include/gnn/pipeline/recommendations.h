#pragma once

#include <gnn/pipeline/predictions.h>
#include <gnn/train/top_k.h>

namespace gnn {

/// The best new links of some sources, with the names that the data has for them.
struct Recommendations {
  struct Link {
    /// They point into the Recommendations. Only triples have a relation.
    std::string_view source, relation, target;
    /// A predicted rating, or else a number that is higher for a likelier link.
    double score;
    /// From 1, among the links of this source.
    int64_t rank;
  };

  /// A row for each source; for triples, for each pair of a head and a relation.
  TopLinks top;
  /// What the numbers in `top` stand for.
  std::vector<std::string> source_ids = {}, target_ids = {};
  /// For triples, the relation that goes with each of `source_ids`.
  std::vector<std::string> relations = {};

  /// Source by source, and the best first. A source may have fewer candidates than were asked for.
  std::vector<Link> links() const&;
  std::vector<Link> links() const&& = delete;

  /// With a header: source, target, score and rank; for triples, relation comes second.
  Predictions::Csv to_csv() const;
  /// An object a line, with the same keys. Ids are strings, just as they were read.
  std::string to_jsonl() const;
};

}  // namespace gnn
