#pragma once

// A network's inputs, for the rank that holds a part of the graph. Every rank calls these.

#include "datasets/internal/part_rows.h"
#include "pipeline/src/config/data_source.h"
#include "pipeline/src/saved/model_spec.h"

namespace gnn::pipeline {

/// Throws, and names what the source holds in place of the nodes of one graph.
[[noreturn]] void refuse_typed_parts(const DataSource& source);

/// This rank's share of a folder of parts.
detail::OwnRows read_share(const DataSource& source, const NoteHandler& on_note);

/// These give dense features that the spec's encoder has prepared, on the CPU.
DataPart encoded_part(const ModelSpec& spec, const detail::OwnRows& own, const Precision& precision,
                      const NoteHandler& on_note);
DataPart encoded_part(const ModelSpec& spec, GraphDataset whole, const Precision& precision,
                      const NoteHandler& on_note);

}  // namespace gnn::pipeline
