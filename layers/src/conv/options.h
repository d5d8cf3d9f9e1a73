#pragma once

// What the layers' constructors have in common.

#include <gnn/layers/checks.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn::conv {

inline constexpr LinearOptions kGlorotWithoutBias = {false, WeightInit::Glorot};

inline MessagePassingOptions one_aggregation(std::string_view op, const Aggregation& aggr,
                                             Flow flow) {
  require(aggr.count() == 1, op,
          "takes one aggregation, got {}; a MultiAggregation can combine them into one", aggr);
  return {aggr, flow};
}

}  // namespace gnn::conv
