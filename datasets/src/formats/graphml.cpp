// GraphML becomes a node table and an edge table, with a column for each of its keys.

#include <pugixml.hpp>

#include "datasets/src/formats/formats.h"
#include "datasets/src/tables/table_graph.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

/// Its tree takes up to 16 times as much memory.
constexpr size_t kMaxGraphmlBytes = size_t{1} << 30;

std::string_view tag_of(const pugi::xml_node& element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

/// The columns of the nodes or of the edges, the first of which are XML attributes.
struct GraphmlKeys {
  std::vector<std::string> names;
  size_t attributes = names.size();
  std::vector<std::string> defaults = std::vector<std::string>(names.size());
  std::unordered_map<std::string, size_t> column_of = {};

  void add(const pugi::xml_node& key) {
    const std::string id = key.attribute("id").value();
    column_of[id] = names.size();
    names.emplace_back(key.attribute("attr.name").as_string(id.c_str()));
    defaults.emplace_back();
    for (const pugi::xml_node& child : key.children()) {
      if (tag_of(child) == "default") defaults.back() = trimmed(child.text().get(), " \t\r\n");
    }
  }
};

class GraphmlReader {
 public:
  GraphmlReader(const std::filesystem::path& path, const ReadOptions& options)
      : file_(path.string()), options_(options) {
    const InputPtr input = as_utf8(gunzip_by_name(open_file(path)), options.encoding);
    std::string block(size_t{1} << 16, '\0');
    while (const size_t count = input->read_up_to(block.data(), block.size())) {
      GNN_CHECK(text_.size() + count <= kMaxGraphmlBytes, file_,
                "is past the limit of {} bytes for GraphML; save its nodes and edges as CSV",
                kMaxGraphmlBytes);
      text_.append(block, 0, count);
    }
  }

  GraphDataset read() {
    const pugi::xml_node graph = parse();
    TextTable nodes(file_, node_keys_.names), edges(file_, edge_keys_.names);
    std::vector<bool> is_undirected;
    // A node may hold a graph of its own, to any depth.
    for (pugi::xml_node element = graph.first_child(); element != nullptr;
         element = next_element(element, graph)) {
      const std::string_view tag = tag_of(element);
      GNN_CHECK(tag != "hyperedge", file_, "line {}: hyperedges are not read", line_of(element));
      if (tag == "node") add(nodes, node_keys_, element);
      if (tag != "edge") continue;
      add(edges, edge_keys_, element);
      const std::string_view usual = element.parent().attribute("edgedefault").value();
      is_undirected.push_back(!element.attribute("directed").as_bool(usual != "undirected"));
    }
    GNN_CHECK(edges.rows() > 0, file_, "has no edges");
    document_.reset();
    std::string().swap(text_);
    ReadOptions declared = options_;
    declared.id = "id";
    declared.source = "source";
    declared.target = "target";
    declared.bipartite = false;
    return graph_of_tables(edges, nodes.rows() > 0 ? &nodes : nullptr, declared,
                           std::move(is_undirected));
  }

 private:
  pugi::xml_node parse() {
    const pugi::xml_parse_result result = document_.load_buffer(
        text_.data(), text_.size(), pugi::parse_default,
        options_.encoding.empty() ? pugi::encoding_auto : pugi::encoding_utf8);
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    GNN_CHECK(result, file_, "line {}: this is not XML: {}", line_at(result.offset),
              result.description());
    const pugi::xml_node root = document_.document_element();
    GNN_CHECK(tag_of(root) == "graphml", file_,
              "is XML with the root {}, and only GraphML is read; Gephi and NetworkX write it",
              in_quotes(tag_of(root)));
    pugi::xml_node graph;
    for (const pugi::xml_node& child : root.children()) {
      const std::string_view owner = child.attribute("for").as_string("all");
      if (tag_of(child) == "key" && (owner == "node" || owner == "all")) node_keys_.add(child);
      if (tag_of(child) == "key" && (owner == "edge" || owner == "all")) edge_keys_.add(child);
      if (tag_of(child) != "graph") continue;
      GNN_CHECK(graph == nullptr, file_, "line {}: a second graph starts, and a file may hold one",
                line_of(child));
      graph = child;
    }
    for (const GraphmlKeys* keys : {&node_keys_, &edge_keys_}) {
      GNN_CHECK(std::ranges::all_of(keys->names, is_utf8), file_, "in a key, {}", kNotUtf8);
    }
    return graph;
  }

  static pugi::xml_node next_element(pugi::xml_node element, const pugi::xml_node& graph) {
    const bool may_hold_nodes = tag_of(element) == "node" || tag_of(element) == "graph";
    if (may_hold_nodes && element.first_child() != nullptr) return element.first_child();
    while (element != graph && element.next_sibling() == nullptr) element = element.parent();
    return element == graph ? pugi::xml_node() : element.next_sibling();
  }

  void add(TextTable& table, const GraphmlKeys& keys, const pugi::xml_node& element) {
    row_.line = line_of(element);
    row_.fields = keys.defaults;
    for (size_t c = 0; c < keys.attributes; ++c) {
      row_.fields[c] = element.attribute(keys.names[c].c_str()).value();
    }
    for (const pugi::xml_node& data : element.children()) {
      if (tag_of(data) != "data") continue;
      const auto column = keys.column_of.find(data.attribute("key").value());
      GNN_CHECK(column != keys.column_of.end(), file_, "line {}: no key {} is declared for a {}",
                row_.line, in_quotes(data.attribute("key").value()), tag_of(element));
      row_.fields[column->second] = trimmed(data.text().get(), " \t\r\n");
    }
    for (const std::string& field : row_.fields) {
      GNN_CHECK(is_utf8(field), file_, "line {}: {}", row_.line, kNotUtf8);
      bytes_ += field.size() + 1;
    }
    // Keys and their defaults stand once in the file, and in every row of a table.
    constexpr size_t kMaxGrowth = 16, kFreeBytes = size_t{1} << 22;
    GNN_CHECK(bytes_ <= kFreeBytes + kMaxGrowth * text_.size(), file_,
              "its keys make tables past the limit of {} times its size", kMaxGrowth);
    table.add_row(row_);
  }

  int64_t line_of(const pugi::xml_node& element) { return line_at(element.offset_debug()); }

  /// The offsets never fall.
  int64_t line_at(int64_t offset) {
    for (; counted_ < std::min(offset, std::ssize(text_)); ++counted_) {
      line_ += text_[counted_] == '\n' ? 1 : 0;
    }
    return line_;
  }

  std::string file_, text_;
  const ReadOptions& options_;
  pugi::xml_document document_;
  GraphmlKeys node_keys_{{"id"}}, edge_keys_{{std::string("source"), std::string("target")}};
  Row row_;
  size_t bytes_ = 0;
  int64_t counted_ = 0, line_ = 1;
};

}  // namespace

GraphDataset read_graphml(const std::filesystem::path& path, const ReadOptions& options) {
  return GraphmlReader(path, options).read();
}

}  // namespace gnn::detail
