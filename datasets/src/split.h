#pragma once

#include <gnn/datasets/graph_dataset.h>

namespace gnn::detail {

/// Which of a file's `count` splits the options ask for.
int64_t choose_split(GraphDataset& dataset, std::string_view file, int64_t count,
                     const ReadOptions& options);

/// Takes the unlabelled rows out of the masks, and draws the missing masks if the options say so.
void settle_split(GraphDataset& dataset, const ReadOptions& options);

}  // namespace gnn::detail
