#pragma once

#include "pipeline/src/atoms/structures.h"
#include "pipeline/src/training/problem.h"

namespace gnn::pipeline {

/// Energies and forces of the frames of an XYZ file.
PreparedRun prepare_atoms_run(const DataSource& source, const std::vector<ConfigLayer>& layers,
                              const SavedRun* saved, const Workplace& workplace);

/// Reads the files of a run on atoms.
StructureSplit read_split(const RunConfig& config, const NoteHandler& on_note);

}  // namespace gnn::pipeline
