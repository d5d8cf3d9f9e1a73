#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/program.h"

namespace gnn::cli {
namespace {

Json counts_as_json(const PartitionSummary::Part& part) {
  return {{"nodes", part.nodes},
          {"edges", part.edges},
          {"train_nodes", part.train_nodes},
          {"cut_edges", part.cut_edges},
          {"halo", part.halo}};
}

void print_parts(const PartitionSummary& summary, const std::string& folder) {
  const auto print_row = [](const auto& name, const PartitionSummary::Part& part) {
    fmt::print("{:>5} {:>12} {:>12} {:>12} {:>12} {:>12}\n", name, part.nodes, part.edges,
               part.train_nodes, part.cut_edges, part.halo);
  };
  fmt::print("{:>5} {:>12} {:>12} {:>12} {:>12} {:>12}\n", "part", "nodes", "edges", "training",
             "cut edges", "halo");
  for (size_t part = 0; part < summary.parts.size(); ++part) print_row(part, summary.parts[part]);
  const PartitionSummary::Part all = summary.total();
  print_row("all", all);
  const auto percent = [](int64_t some, int64_t whole) {
    return 100.0 * static_cast<double>(some) / static_cast<double>(std::max<int64_t>(whole, 1));
  };
  fmt::print("Wrote {}: {:.1f} % of the edges are cut, and the halos add {:.1f} % to the nodes\n",
             folder, percent(all.cut_edges, all.edges), percent(all.halo, all.nodes));
}

void predict_parts(const Flags& flags) {
  if (flags.top || !flags.sources.empty())
    throw UsageError("--top and --for need a model of links, which does not run on parts");
  const auto [written, device, precision] = predict_on_parts(
      flags.checkpoint, flags.settings, flags.out,
      {.compute = flags.compute, .weights = flags.last ? SavedWeights::Last : SavedWeights::Best});
  if (rank() > 0) return;
  const Json result = {{"out", flags.out},
                       {"rows", written.rows},
                       {"outputs", written.outputs},
                       {"guarded_cells", written.guarded_cells},
                       {"ranks", world_size()},
                       {"device", to_string(device)},
                       {"precision", to_string(precision)}};
  fmt::print("{}\n", flags.json ? json_text(result)
                                : fmt::format("Wrote {}: {} rows, from {} outputs each", flags.out,
                                              written.rows, written.outputs));
}

}  // namespace

void partition(const Flags& flags) {
  on_all_ranks([] {
    if (world_size() > 1) throw UsageError("partition is one process's work; leave out mpirun");
  });
  const PartitionSummary summary = partition_dataset(flags.settings, flags.out, flags.partition);
  if (!flags.json) return print_parts(summary, flags.out);
  Json result = counts_as_json(summary.total());
  result["out"] = flags.out;
  for (const PartitionSummary::Part& part : summary.parts)
    result["parts"].push_back(counts_as_json(part));
  fmt::print("{}\n", json_text(result));
}

void predict_on_ranks(const Flags& flags) {
  if (flags.checkpoint.empty() ||
      (!flags.training.partition && !predicts_from_parts(flags.checkpoint, flags.settings))) {
    return predict(flags);
  }
  on_all_ranks([&] { world_size() > 1 ? predict_parts(flags) : predict(flags); });
}

}  // namespace gnn::cli
