#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace gnn::test {

inline bool has_planetoid() {
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto has = [&](const char* file) {
    return std::filesystem::exists(std::filesystem::path(root) / "planetoid" / file);
  };
  return root != nullptr && has("ind.cora.graph") && has("ind.citeseer.graph");
}

}  // namespace gnn::test

#define GNN_SKIP_WITHOUT_PLANETOID() \
  if (!::gnn::test::has_planetoid()) \
  GTEST_SKIP() << "$GNN_DATA_DIR/planetoid lacks Cora or CiteSeer"
