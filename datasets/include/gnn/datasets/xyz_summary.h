#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace gnn {

/// What `gnn info` says of an XYZ file.
struct XyzSummary {
  int64_t frames = 0, periodic_frames = 0, atoms = 0;
  /// Directed pairs below the cutoff, and of those the ones between an atom and its own image.
  int64_t pairs = 0, own_images = 0;
  int64_t isolated_atoms = 0;
  /// The atoms of each atomic number.
  std::map<int64_t, int64_t> elements;
  /// The frames that have each further column or value of numbers, such as "energy".
  std::map<std::string, int64_t> frames_with;
};

/// With no cutoff there are no pairs. An error names the file and the frame.
XyzSummary summarize_xyz(const std::filesystem::path& path, std::optional<double> cutoff = {});

}  // namespace gnn
