#include "datasets/src/formats/other_formats.h"

#include <gnn/datasets/xyz.h>

#include <sstream>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"

namespace gnn::detail {
namespace {

using namespace std::string_view_literals;

struct OtherFormat {
  std::string_view name, way_out;
};

constexpr OtherFormat kWorkbook = {"a spreadsheet", "save each sheet as CSV"};
constexpr OtherFormat kTorchFile = {
    "a file of torch.save",
    "in Python, save the graph with numpy.savez('graph.npz', x=data.x, "
    "edge_index=data.edge_index, y=data.y)"};
constexpr std::string_view kUnpack = "unpack it first";

constexpr std::pair<std::string_view, OtherFormat> kByMagic[] = {
    {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", kTorchFile},
    {"\x80", {"a Python pickle", "save its tables as CSV, or its arrays with numpy.savez"}},
    {"\xd0\xcf\x11\xe0", kWorkbook},
    {"PAR1\x15", {"Parquet", "in Python, write it out with pandas.read_parquet(FILE).to_csv(OUT)"}},
    {"ARROW1\0"sv, {"Arrow", "in Python, write it out with pandas.read_feather(FILE).to_csv(OUT)"}},
    {"SQLite format 3", {"an SQLite database", "write each table out with sqlite3 -header -csv"}},
    {"MATLAB 5.0 MAT", {"a MATLAB file", "save its arrays with scipy.io.loadmat and numpy.savez"}},
    {"BZh91AY&SY", {"compressed with bzip2", kUnpack}},
    {"\xfd\x37zXZ", {"compressed with xz", kUnpack}},
    {"\x28\xb5\x2f\xfd", {"compressed with zstd", kUnpack}},
    {"7z\xbc\xaf", {"a 7-Zip archive", kUnpack}},
    {kHdf5Magic, {"an HDF5 file", "a table must be text, such as CSV"}},
    {kNpyMagic, {"a NumPy array", "a table must be text, such as CSV"}}};

[[noreturn]] void refuse_format(const std::filesystem::path& path, const OtherFormat& format) {
  fail(path.string(), "is {}, which is not read here; {}", format.name, format.way_out);
}

std::optional<OtherFormat> format_of_text(const std::string& start) {
  std::string text;
  std::istringstream lines(start);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view rest = trimmed(line);
    const bool is_remark = rest.starts_with('#') || rest.starts_with('%') ||
                           rest.starts_with("//") || rest.starts_with("creator ") ||
                           rest.starts_with("version ");
    if (!is_remark) text += line + ' ';
  }
  std::string first, second, third;
  std::istringstream(text) >> first >> second >> third;
  if (first == "graph[" || (first == "graph" && second.starts_with('['))) {
    return {
        {"GML", "in Python, convert it with networkx.write_graphml(networkx.read_gml(FILE), OUT)"}};
  }
  if (first == "*vertices" || first == "*network") {
    return {{"Pajek", "open it in Gephi or NetworkX, and save it as GraphML"}};
  }
  const bool has_brace = first.ends_with('{') || second.ends_with('{') || third.starts_with('{');
  if (has_brace &&
      (first.starts_with("digraph") || first.starts_with("graph") || first == "strict")) {
    return {{"Graphviz's DOT", "open it in Gephi or NetworkX, and save it as GraphML"}};
  }
  const std::string joined = first + second + third;
  if (joined.starts_with("{\"") || joined.starts_with("[{") || joined.starts_with("[[")) {
    return {{"JSON", "save its edges and its nodes as CSV, or the graph as GraphML"}};
  }
  if (first.starts_with("<?xml")) return {{"XML", "a table must be text, such as CSV"}};
  return std::nullopt;
}

}  // namespace

std::string text_start(const std::filesystem::path& path) {
  std::string start(size_t{1} << 12, '\0');
  start.resize(
      as_utf8(gunzip_by_name(open_file(path)), "")->read_up_to(start.data(), start.size()));
  return lower_case(start.erase(0, start.find_first_not_of("\xEF\xBB\xBF \t\r\n")));
}

void refuse_other_formats(const std::filesystem::path& path) {
  const std::string start = file_start(path);
  if (start.starts_with(kZipMagic)) {
    refuse_other_formats(Archive(path));
    refuse_format(path, {"a zip", kUnpack});
  }
  for (const auto& [magic, format] : kByMagic) {
    if (start.starts_with(magic)) refuse_format(path, format);
  }
  if (is_xyz_path(path)) {
    refuse_format(path, {"an XYZ file of atoms",
                         "give it to gnn train as the dataset, or call gnn::read_xyz"});
  }
  if (const auto format = format_of_text(text_start(path))) refuse_format(path, *format);
}

void refuse_other_formats(const Archive& archive) {
  if (archive.has("xl/workbook.xml") || (archive.has("mimetype") && archive.has("content.xml")))
    refuse_format(archive.path(), kWorkbook);
  for (const std::string& name : archive.names()) {
    if (name.ends_with("/data.pkl")) refuse_format(archive.path(), kTorchFile);
  }
}

}  // namespace gnn::detail
