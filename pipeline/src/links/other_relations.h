#pragma once

#include "pipeline/src/links/link_parts.h"

namespace gnn::pipeline {

/// The relations besides the `predicted` one, without the edges that would give its held-out links
/// away: those that join a held-out pair, directly or through a row that points to one of its ends;
/// and with a split by time, those from after the training period.
EdgeIndexDict other_relations(const RelatedTables& tables, const Relation& predicted,
                              const LinkParts& parts, const NoteHandler& on_note);

}  // namespace gnn::pipeline
