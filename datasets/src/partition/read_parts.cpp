#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ranks/ranks.h>

#include <cstring>

#include "data/internal/fields.h"
#include "datasets/internal/consistency.h"
#include "datasets/src/partition/part_files.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn {
namespace detail {
namespace {

/// Each rank's text.
std::vector<std::string> gather_texts(const std::string& own) {
  const auto words_for = [](int64_t bytes) { return (bytes + 7) / 8; };
  const Tensor packed = zeros({words_for(std::ssize(own))}, DType::Int64);
  std::ranges::copy(own, address<char>(packed));
  const Tensor all = all_gather(packed);
  std::vector<std::string> texts;
  const char* next = address<char>(all);
  for (const int64_t bytes : all_gather(tensor({std::ssize(own)})).to_vector<int64_t>()) {
    texts.emplace_back(next, next + bytes);
    next += 8 * words_for(bytes);
  }
  return texts;
}

/// If `work` throws on one rank, this does on all, with the first one's message.
void throw_together(const std::function<void()>& work) {
  if (world_size() == 1) return work();
  std::string cause;
  try {
    work();
  } catch (const std::exception& error) {
    cause = error.what();
  }
  for (const std::string& text : gather_texts(cause)) {
    if (!text.empty()) throw Error(text);
  }
}

bool differs_among_ranks(int64_t own) {
  return std::ranges::count(all_gather(tensor({own})).to_vector<int64_t>(), own) != world_size();
}

/// What the parts of one folder have in common.
std::string form_of(const PartRows& part) {
  const GraphDataset& dataset = part.dataset;
  const Features& x = dataset.data.x;
  std::string form =
      fmt::format("{} {} {}", dataset.data.num_features(), x.is_sparse(), dataset.node_ids.empty());
  for (const Field& field : fields_of(dataset.data)) form += ' ' + field.key();
  for (const auto* columns : {&dataset.node_columns, &dataset.edge_columns}) {
    for (const Column& column : *columns) {
      form += fmt::format(" {} {} {} {}", column.has_cells(), column.has_numbers(), column.width,
                          column.texts.size());
    }
    form += '\n';
  }
  return form;
}

/// The nodes at the places [first, end), which may be none.
PartRows read_places(const PartsReader& reader, const std::string& folder, int64_t first,
                     int64_t end, DType dtype) {
  const std::vector<int64_t>& starts = reader.starts();
  std::vector<PartRows> runs;
  std::string form;
  for (int64_t part = std::min<int64_t>(owner_of(starts, first), reader.size() - 1);
       runs.empty() || starts[part] < end; ++part) {
    PartRows rows = reader.read(part, dtype);
    if (runs.empty()) form = form_of(rows);
    GNN_CHECK(form_of(rows) == form, folder, "is damaged: part {} has other fields than part {}",
              part, part - 1);
    if (first > starts[part] || end < starts[part + 1]) {
      rows = rows.take(
          arange(std::max(first, starts[part]), std::min(end, starts[part + 1])) - starts[part],
          mask_to_index((rows.targets >= first) & (rows.targets < end)));
    }
    runs.push_back(std::move(rows));
  }
  return join_rows(std::move(runs));
}

/// Where each of 0, 1, 2 and so on stands among `ids`.
Tensor positions_of(const Tensor& ids, const std::string& folder, const char* noun) {
  std::vector<int64_t> positions(ids.numel(), -1);
  for (int64_t i = 0; const int64_t id : std::span(address<int64_t>(ids), ids.numel())) {
    GNN_CHECK(std::exchange(positions[id], i++) < 0, folder,
              "is damaged: its parts have the {} {} twice", noun, id);
  }
  return tensor(positions);
}

}  // namespace

OwnRows read_own_rows(const std::filesystem::path& folder, const ReadOptions& options) {
  OwnRows own;
  int64_t run = 0;
  throw_together([&] {
    const PartsReader reader(folder);
    reader.require_to_suit(options);
    run = reader.run();
    const std::vector<int64_t>& starts = reader.starts();
    const int64_t ranks = world_size();
    for (int64_t r = 0; r <= ranks; ++r) {
      const auto [part, share] = std::div(r * reader.size(), ranks);
      own.starts.push_back(starts[part] +
                           (share == 0 ? 0 : (starts[part + 1] - starts[part]) * share / ranks));
    }
    static_cast<PartRows&>(own) =
        read_places(reader, folder, own.starts[rank()], own.starts[rank() + 1], options.dtype);
    if (reader.size() % ranks == 0) return;
    own.dataset.notes.push_back(fmt::format(
        "{} ranks split some of the {} parts blindly, which cuts many edges; partition into a "
        "multiple of {}",
        ranks, reader.size(), ranks));
  });
  GNN_CHECK(!differs_among_ranks(run), folder.string(),
            "the ranks have read parts of different runs of gnn partition; copy one folder to all");
  return own;
}

OwnRows cut_own_rows(const GraphDataset& whole, int seed) {
  constexpr std::string_view kOp = "cut_own_part";
  const Data& data = whole.data;
  Tensor part_of;
  throw_together([&] {
    require_one_graph(kOp, whole);
    part_of = rank() == 0 ? partition_nodes(data, {.num_parts = world_size(), .seed = seed})
                          : zeros({data.num_nodes()}, DType::Int64);
  });
  uint64_t hash = data.num_nodes();
  for (const Tensor& ends : {data.edge_index.source(), data.edge_index.target()}) {
    for (const int64_t node : std::span(address<int64_t>(ends), ends.numel()))
      hash = hash * 1'000'003 + node;
  }
  GNN_CHECK(!differs_among_ranks(static_cast<int64_t>(hash)), kOp,
            "the ranks hold different graphs");
  const GraphCut cut(data.edge_index, broadcast(part_of), world_size());
  return {cut.rows_of(whole, rank()), cut.nodes.starts};
}

bool was_cut_undirected(const std::filesystem::path& path) {
  return holds_parts(path) && PartsReader(path).is_undirected();
}

GraphDataset read_joined_parts(const std::filesystem::path& folder, const ReadOptions& options) {
  const PartsReader reader(folder);
  reader.require_to_suit(options);
  const int64_t nodes = reader.starts().back();
  GNN_CHECK(std::max(nodes, reader.num_edges()) <= kMaxIndex, folder.string(),
            "has {} nodes and {} edges, and one process holds up to {}; use several ranks", nodes,
            reader.num_edges(), kMaxIndex);
  PartRows all = read_places(reader, folder, 0, nodes, options.dtype);
  const Tensor id_at = all.n_id;
  all = all.take(positions_of(all.n_id, folder, "node"), positions_of(all.e_id, folder, "edge"));
  GraphDataset& whole = all.dataset;
  whole.data.edge_index =
      EdgeIndex(stack({take_rows(id_at, all.sources), take_rows(id_at, all.targets)}), nodes);
  require_consistent(folder.string(), whole);
  return std::move(whole);
}

bool seems_undirected(const OwnRows& own) {
  const auto hash = [](uint64_t from, uint64_t to) {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    uint64_t bits = (from * kOdd + to) * kOdd;
    bits = (bits ^ bits >> 32U) * kOdd;
    return bits ^ bits >> 32U;
  };
  const int64_t *from = address<int64_t>(own.sources), *to = address<int64_t>(own.targets);
  uint64_t own_balance = 0, balance = 0;
  for (int64_t e = 0, count = own.num_edges(); e < count; ++e)
    own_balance += hash(from[e], to[e]) - hash(to[e], from[e]);
  for (const int64_t each :
       all_gather(tensor({static_cast<int64_t>(own_balance)})).to_vector<int64_t>())
    balance += each;
  return balance == 0;
}

std::vector<std::string> gather_node_ids(const OwnRows& own) {
  std::string joined;
  for (const std::string& id : own.dataset.node_ids) joined.append(id.c_str(), id.size() + 1);
  const std::vector<std::string> texts = gather_texts(joined);
  if (std::ranges::all_of(texts, &std::string::empty)) return {};
  const std::vector<int64_t> n_id = all_gather(own.n_id).to_vector<int64_t>();
  std::vector<std::string> ids(n_id.size());
  size_t place = 0;
  for (const std::string& text : texts) {
    for (size_t at = 0; at < text.size(); at += std::strlen(&text[at]) + 1)
      ids.at(n_id.at(place++)) = &text[at];
  }
  return ids;
}

}  // namespace detail

DataPart read_own_part(const std::filesystem::path& folder, const ReadOptions& options) {
  return detail::read_own_rows(folder, options).data_part();
}

DataPart cut_own_part(const Data& whole, int seed) {
  return detail::cut_own_rows({.data = {whole}}, seed).data_part();
}

}  // namespace gnn
