#include "benchmarks/workloads.h"
#include "cli/program.h"

namespace {

using gnn::bench::Report;
using gnn::bench::Setting;

const std::map<std::string, Report (*)(const Setting&)> kWorkloads = {
    {"cora-gcn", [](const Setting& setting) { return citation("cora", "gcn", setting); }},
    {"cora-gat", [](const Setting& setting) { return citation("cora", "gat", setting); }},
    {"citeseer-gcn", [](const Setting& setting) { return citation("citeseer", "gcn", setting); }},
    {"arxiv-gcn", [](const Setting& setting) { return arxiv("gcn", setting); }},
    {"arxiv-sage", [](const Setting& setting) { return arxiv("sage", setting); }},
    {"arxiv-gat", [](const Setting& setting) { return arxiv("gat", setting); }},
    {"embedding", gnn::bench::embedding},
    {"latency", gnn::bench::latency},
    {"spmm", gnn::bench::spmm},
    {"spgrad", gnn::bench::spgrad}};

void print_plainly(const Report& report) {
  for (const auto& field : report.items()) {
    const Report lines = field.value().is_array() ? field.value() : Report::array({field.value()});
    for (const Report& line : lines) {
      fmt::print("{:<12}{}\n", field.key(),
                 line.is_string() ? line.get<std::string>() : line.dump());
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Times one workload, after checking its result.", "gnn-bench");
  std::string name;
  std::vector<std::string> graphs = {"arxiv"};
  int64_t rows = 10'000'000;
  gnn::cli::ComputeFlags compute;
  bool json = false;
  app.add_option("name", name, "The workload")
      ->required()
      ->transform(CLI::IsMember(kWorkloads, CLI::ignore_case));
  app.add_option("--graphs", graphs, "For spmm: the generated graphs, with commas between them")
      ->delimiter(',')
      ->capture_default_str()
      ->transform(CLI::IsMember({"arxiv", "reddit", "products"}, CLI::ignore_case));
  app.add_option("--rows", rows,
                 "For embedding: the rows of the larger table; the smaller has a hundredth")
      ->capture_default_str()
      ->check(CLI::Range(100, std::numeric_limits<int>::max()))
      ->transform(gnn::cli::decimal());
  add_compute_flags(app, compute);
  app.add_flag("--json", json, "Print the result as one JSON object");
  app.callback([&] {
    const Setting setting{compute.select_device(), compute.select_precision(), graphs, rows};
    Report report = {{"name", name},
                     {"device", to_string(setting.device)},
                     {"hardware", device_name(setting.device)},
                     {"threads", gnn::num_threads()},
                     {"precision", gnn::cli::describe(setting.precision)}};
    report.update(kWorkloads.at(name)(setting));
    json ? fmt::print("{}\n", report.dump()) : print_plainly(report);
  });
  return gnn::cli::run(app, argc, argv);
}
