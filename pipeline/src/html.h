#pragma once

// What the pages share.

#include <fmt/core.h>

#include <string>

namespace gnn::pipeline {

inline constexpr const char* kPageStyle = R"(
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --line: #dde1e8; --page: #fff;
  --first: #1f66c1; --second: #c4510a; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6e9ef; --soft: #9aa4b5; --line: #333b49;
  --page: #151922; --first: #6aa9ff; --second: #ffa057; } }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--ink); background: var(--page); }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1rem; margin: 0 0 .25rem; }
p { margin: .25rem 0; color: var(--soft); white-space: pre-line; }
main { display: grid; gap: 2rem; margin-top: 2rem;
  grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
section { min-width: 0; overflow-x: auto; }
svg { width: 100%; font-size: 12px; }
svg text { fill: var(--soft); }
svg line { stroke: var(--line); }
polyline { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round;
  stroke-linecap: round; }
.series0 { color: var(--first); }
.series1 { color: var(--second); }
.legend span { margin-right: 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-weight: normal; }
th, td { padding: .35rem .6rem; text-align: right; }
td { border: 1px solid var(--line); }
pre { margin: 0; font: 13px/1.3 monospace; })";

/// For text, and for attributes in double quotes.
inline std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&' || letter == '"';
    safe += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return safe;
}

inline std::string section(std::string_view heading, std::string_view body) {
  return fmt::format("<section><h2>{}</h2>\n{}</section>\n", heading, body);
}

}  // namespace gnn::pipeline
