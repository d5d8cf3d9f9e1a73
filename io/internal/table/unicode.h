#pragma once

// Text as people compare it, whichever program saved it.

#include <string>
#include <string_view>

#include "io/internal/input.h"

namespace gnn::detail {

/// The input's text in UTF-8. A byte-order mark decides, then `encoding`, which is a name that
/// iconv knows; with neither, the bytes pass as they are. Text that is not of the encoding ends
/// with the byte kBadText.
InputPtr as_utf8(InputPtr input, const std::string& encoding);
inline constexpr char kBadText = '\xFF';

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
/// The cause to give for text that is not.
inline constexpr std::string_view kNotUtf8 =
    "the text is not UTF-8, nor of a given encoding; name its own, as in --encoding windows-1252";

/// Composed (NFC), with plain spaces for all kinds of space, none at the ends, no invisible
/// characters, and ASCII for its full-width forms.
std::string normal_form(std::string_view text);
/// The same, with letter case folded.
std::string folded(std::string_view text);

/// As excerpt(), but letters of any script stay readable.
std::string in_quotes(std::string_view text);

}  // namespace gnn::detail
