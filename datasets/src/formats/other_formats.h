#pragma once

// Formats that are not read, so that their files get a name and a way out.

#include "io/internal/archive.h"

namespace gnn::detail {

/// The first few kilobytes of a text, in UTF-8 and lower case, without blanks at the start.
std::string text_start(const std::filesystem::path& path);

/// Throws if a file that is to be a table is known to be something else.
void refuse_other_formats(const std::filesystem::path& path);
void refuse_other_formats(const Archive& archive);

}  // namespace gnn::detail
