#include "benchmarks/measure.h"
#include "benchmarks/workloads.h"
#include "benchmarks/workloads/forces.h"
#include "benchmarks/workloads/neighbors.h"
#include "benchmarks/workloads/partitioned.h"
#include "cli/program.h"

namespace {

using gnn::bench::Report;
using gnn::bench::Setting;

const std::map<std::string, Report (*)(const Setting&)> kWorkloads = {
    {"cora-gcn", [](const Setting& setting) { return citation("cora", "gcn", setting); }},
    {"cora-gat", [](const Setting& setting) { return citation("cora", "gat", setting); }},
    {"citeseer-gcn", [](const Setting& setting) { return citation("citeseer", "gcn", setting); }},
    {"arxiv-gcn", [](const Setting& setting) { return shaped("arxiv", "gcn", setting); }},
    {"arxiv-sage", [](const Setting& setting) { return shaped("arxiv", "sage", setting); }},
    {"arxiv-gat", [](const Setting& setting) { return shaped("arxiv", "gat", setting); }},
    {"reddit-gcn", [](const Setting& setting) { return shaped("reddit", "gcn", setting); }},
    {"products-gcn", [](const Setting& setting) { return shaped("products", "gcn", setting); }},
    {"mesh", [](const Setting& setting) { return edge_network("mesh", false, setting); }},
    {"mesh-train", [](const Setting& setting) { return edge_network("mesh", true, setting); }},
    {"tracking", [](const Setting& setting) { return edge_network("tracking", false, setting); }},
    {"tracking-train",
     [](const Setting& setting) { return edge_network("tracking", true, setting); }},
    {"embedding", gnn::bench::embedding},
    {"forces", gnn::bench::forces},
    {"forces-train", gnn::bench::forces_train},
    {"hetero", gnn::bench::hetero},
    {"latency", gnn::bench::latency},
    {"matmul", gnn::bench::square_product},
    {"neighbors", [](const Setting& setting) { return neighbors(false, setting); }},
    {"neighbors-periodic", [](const Setting& setting) { return neighbors(true, setting); }},
    {"neighbors-knn", gnn::bench::nearest_neighbors},
    {"parts-arxiv", [](const Setting& setting) { return partitioned("arxiv", setting); }},
    {"parts-local", [](const Setting& setting) { return partitioned("local", setting); }},
    {"ranks", gnn::bench::ranks},
    {"sampled-sage", gnn::bench::sampled_sage},
    {"sampling", gnn::bench::sampling},
    {"spmm", gnn::bench::spmm},
    {"spgrad", gnn::bench::spgrad}};

void print_plainly(const Report& report) {
  for (const auto& field : report.items()) {
    const Report lines = field.value().is_array() ? field.value() : Report::array({field.value()});
    for (const Report& line : lines) {
      fmt::print("{:<17}{}\n", field.key(),
                 line.is_string() ? line.get<std::string>() : line.dump());
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Times one workload, after checking its result.", "gnn-bench");
  std::string name;
  std::vector<std::string> graphs;
  int64_t rows = 10'000'000, relations = 40;
  gnn::ComputeOptions compute;
  bool epoch = false, profile = false;
  double scale = 1;
  std::string form = "power-law", model;
  bool json = false;
  app.add_option("name", name, "The workload")
      ->required()
      ->transform(CLI::IsMember(kWorkloads, CLI::ignore_case));
  app.add_option("--graphs", graphs,
                 "The generated graphs, with commas between them: by default arxiv for spmm, and "
                 "products for sampling, sampled-sage and ranks")
      ->delimiter(',')
      ->transform(CLI::IsMember({"arxiv", "reddit", "products"}, CLI::ignore_case));
  app.add_option("--rows", rows,
                 "For embedding: the rows of the larger table; the smaller has a hundredth")
      ->capture_default_str()
      ->check(CLI::Range(100, std::numeric_limits<int>::max()))
      ->transform(gnn::cli::decimal());
  app.add_option("--relations", relations, "For hetero: the relations that share its edges")
      ->capture_default_str()
      ->check(CLI::Range(4, 100'000))
      ->transform(gnn::cli::decimal());
  app.add_flag("--epoch", epoch, "For sampling: also train GraphSAGE for one sampled epoch");
  app.add_option("--scale", scale, "Times the usual nodes and edges of a generated graph")
      ->check(CLI::Range(0.001, 100.0));
  app.add_option("--model", model, "For mesh and tracking: time this .pt2 or .onnx of the network");
  app.add_option("--form", form,
                 "Of a generated graph: power-law, or a star or a chain of its size")
      ->transform(CLI::IsMember({"power-law", "star", "chain"}, CLI::ignore_case));
  app.add_flag("--profile", profile, "Print one step's ops to stderr");
  gnn::cli::add_compute_flags(app, compute);
  app.add_flag("--json", json, "Print the result as one JSON object");
  const auto measure = [&] {
    if (graphs.empty())
      graphs = {name.starts_with("sampl") || name == "ranks" ? "products" : "arxiv"};
    if (compute.threads) gnn::set_num_threads(*compute.threads);
    const Setting setting{compute.select_device(),
                          compute.select_precision(),
                          graphs,
                          rows,
                          epoch,
                          profile,
                          scale,
                          form,
                          model,
                          relations};
    Report report = {{"name", name},
                     {"device", to_string(setting.device)},
                     {"hardware", device_name(setting.device)},
                     {"threads", gnn::num_threads()},
                     {"precision", to_string(setting.precision)}};
    report.update(kWorkloads.at(name)(setting));
    report["process_mb"] = gnn::bench::process_mb();
    if (gnn::rank() > 0) return;
    json ? fmt::print("{}\n", report.dump()) : print_plainly(report);
  };
  app.callback([&] {
    name == "ranks" || name.starts_with("parts-") ? gnn::cli::on_all_ranks(measure) : measure();
  });
  return gnn::cli::run(app, argc, argv);
}
