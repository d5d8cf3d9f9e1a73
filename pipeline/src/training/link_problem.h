#pragma once

#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// Links or ratings of one relation, for a LinkNetwork.
std::unique_ptr<Problem> link_problem(ModelSpec spec, const RelatedTables& tables, LinkParts parts,
                                      const Workplace& workplace);

}  // namespace gnn::pipeline
