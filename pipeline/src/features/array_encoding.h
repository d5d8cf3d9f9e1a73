#pragma once

// Features that come as an array.

#include <gnn/pipeline/feature_encoder.h>

namespace gnn::detail {

/// With the last two, each rank has some rows of one graph. A shard is never sparse.
enum class ArrayOf { OneGraph, ManyGraphs, Shard, Part };

/// Absent if `x` is undefined or has no row. `is_training` has a flag for each row.
FeatureEncoding fit_array(const Features& x, const std::vector<bool>& is_training, ArrayOf owner);

/// `names` are those of its columns, if it has any.
Features encode_array(const FeatureEncoding& encoding, const Features& x,
                      const std::vector<std::string>& names, std::string_view noun, DType dtype,
                      std::vector<std::string>& notes);

[[noreturn]] void refuse_feature_count(int64_t trained, int64_t given, std::string_view noun);

}  // namespace gnn::detail
