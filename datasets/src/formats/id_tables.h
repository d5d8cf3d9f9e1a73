#pragma once

// What edge lists and node tables share.

#include "io/src/table.h"

namespace gnn::detail {

/// The id in a row's field. Throws if it is empty or too long.
const std::string& id_in(const Table& table, const Row& row, size_t column);

/// Adds what the reader of a table passed over to the notes.
void note_lines_passed_over(const Table& table, std::vector<std::string>& notes);

}  // namespace gnn::detail
