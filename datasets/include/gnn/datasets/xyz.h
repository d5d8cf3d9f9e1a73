#pragma once

// Extended XYZ, as ASE reads and writes it. docs/xyz.md describes the format.

#include <gnn/data/data.h>
#include <gnn/data/elements.h>

#include <filesystem>
#include <string>
#include <vector>

namespace gnn {

/// A column that is no attribute of a Data, because it holds words or has no name fit for one.
struct XyzColumn {
  std::string name;
  char type = 'S';  ///< as in Properties: R, I, S or L
  int64_t width = 1;
  std::vector<std::string> cells = {};  ///< atom by atom
};

/// One structure of N atoms. Its floating values are float64, in the file's units.
struct XyzFrame {
  /// Always:  pos [N, 3], node("z") int64 [N], graph("cell") [1, 3, 3] (zeros if the file has
  ///          none) and graph("pbc") bool [1, 3].
  /// If the file has them:  graph("energy") [1], node("forces") [N, 3], graph("stress") [1, 3, 3].
  /// Any other column of numbers or flags is node(NAME), [N] or [N, width], and any other such
  /// value of the comment line is graph(NAME), [1] or [1, count]. It has no edges.
  Data data = {};
  /// The rest of the comment line, as keys and values, and the other columns.
  std::vector<std::pair<std::string, std::string>> info = {};
  std::vector<XyzColumn> columns = {};
};

/// Whether the name ends in .xyz or .extxyz, with or without .gz, in any letter case.
bool is_xyz_path(const std::filesystem::path& path);

/// All frames of a plain or extended XYZ file. An error names the file, the frame and the line.
std::vector<XyzFrame> read_xyz(const std::filesystem::path& path);

/// Replaces the file atomically. A frame needs only `pos` and node("z"). All of its attributes of
/// nodes and of the graph are written, from any device, with every digit that they hold.
void write_xyz(const std::filesystem::path& path, const std::vector<XyzFrame>& frames);

}  // namespace gnn
