#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace gnn::detail {

inline constexpr size_t kMaxDownloadBytes = size_t{1} << 26;

/// The body of an HTTP(S) URL, after redirects. Throws an Error that names the URL if it does not
/// arrive whole and in time, or if its SHA-256 is not `sha256` (lower-case hex; empty if unknown).
std::string download(const std::string& url, std::string_view sha256,
                     std::chrono::milliseconds timeout);

}  // namespace gnn::detail
