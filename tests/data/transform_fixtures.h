#pragma once

// What scripts/transform_fixtures.py wrote.

#include <gnn/data/data.h>
#include <gnn/io/state_dict.h>

#include "tests/support/devices.h"
#include "tests/support/paths.h"

namespace gnn::test {

inline const StateDict& transform_fixtures() {
  static const StateDict kAll =
      read_state_dict(source_file("tests/files/transforms.pt"), DType::Float64);
  return kAll;
}

inline Tensor transform_fixture(const std::string& name) {
  for (const auto& [key, value] : transform_fixtures()) {
    if (key == name) return value;
  }
  throw Error("no fixture " + name);
}

/// Directed, with 10 nodes.
inline Data fixture_graph(Device device, DType dtype) {
  const auto input = [&](const std::string& name) {
    const Tensor value = transform_fixture("input." + name).to(device);
    return value.is_floating() ? value.to(dtype) : value;
  };
  return {.x = input("x"),
          .edge_index = {input("edge_index"), 10},
          .edge_weight = input("edge_weight"),
          .edge_attr = input("edge_attr"),
          .y = input("y"),
          .pos = input("pos")};
}

}  // namespace gnn::test
