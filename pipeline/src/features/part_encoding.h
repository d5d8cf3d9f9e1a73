#pragma once

// A FeatureEncoder on a graph that the ranks have divided. Every rank calls these, and gets what
// one process would, up to rounding.

#include <gnn/pipeline/feature_encoder.h>

#include "datasets/internal/part_rows.h"

namespace gnn::detail {

FeatureEncoder fit_on_parts(const OwnRows& part, const FeatureEncoderOptions& options);
/// The result has this rank's rows, and no edge_index.
EncodedGraph encode_part(const FeatureEncoder& encoder, const OwnRows& part, DType dtype);

}  // namespace gnn::detail
