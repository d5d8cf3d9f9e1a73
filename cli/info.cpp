#include <fmt/core.h>
#include <gnn/ops/reduce.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"

namespace gnn::cli {

void info(const InfoFlags& flags) {
  const Data data = load_dataset(flags.dataset);
  const auto count = [](const Tensor& mask) { return sum(mask).item<int64_t>(); };
  const nlohmann::ordered_json facts = {{"nodes", data.num_nodes()},
                                        {"edges", data.num_edges()},
                                        {"features", data.num_features()},
                                        {"classes", data.num_classes()},
                                        {"train_nodes", count(data.train_mask)},
                                        {"val_nodes", count(data.val_mask)},
                                        {"test_nodes", count(data.test_mask)}};
  if (flags.json) return fmt::print("{}\n", facts.dump());
  for (const auto& fact : facts.items()) {
    fmt::print("{:<12}{:>8}\n", fact.key(), fact.value().dump());
  }
}

}  // namespace gnn::cli
