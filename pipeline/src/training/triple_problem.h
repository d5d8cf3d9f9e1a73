#pragma once

#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// The tails and the heads of triples, each among all entities.
std::unique_ptr<Problem> triple_problem(ModelSpec spec, const KnowledgeGraph& graph,
                                        const Workplace& workplace);

}  // namespace gnn::pipeline
