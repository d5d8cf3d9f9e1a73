#pragma once

// Links with their labels and negatives, as splits and loaders give them.

#include "sparse/internal/negative_pairs.h"

namespace gnn::detail {

void require_ratio(std::string_view op, double neg_sampling_ratio);

/// Increased by 1 if negatives need the label 0.
Tensor link_labels(const Tensor& given, double neg_sampling_ratio);

struct LabelledLinks {
  /// The links at these positions. Undefined labels stand for ones, and the times may be undefined.
  LabelledLinks(const EdgeIndex& links, const Tensor& all_labels, const Tensor& all_times,
                const Tensor& positions);

  /// Appends `ratio` pairs for each link, with the label 0 and that link's time.
  void add_negatives(std::string_view op, const NegativePairs& negatives, double ratio,
                     bool same_source, const RandomKey& key);

  /// `ends` is [2, links].
  Tensor ends, labels, times;
};

}  // namespace gnn::detail
