#pragma once

#include <gnn/datasets/related_tables.h>
#include <gnn/datasets/triples.h>
#include <gnn/pipeline/settings.h>

namespace gnn {

using AnyDataset = std::variant<GraphDataset, RelatedTables, KnowledgeGraph>;

/// As load_dataset, but it also reads a folder of related tables or of triples. With the task
/// "link", a graph becomes one or two tables of nodes, with one relation between them.
AnyDataset load_any_dataset(const Settings& settings, const NoteHandler& on_note = print_note);

}  // namespace gnn
