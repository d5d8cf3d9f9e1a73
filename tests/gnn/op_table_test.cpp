// Each row of the table against PyTorch in float64: its results and two derivatives, on each device
// and type, from contiguous, strided and empty inputs.

#include "tests/gnn/op_table.h"

#include <gnn/gnn.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/devices.h"
#include "tests/support/paths.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(OpTable);

Array array_in(const nlohmann::json& entry) {
  return {entry[1].get<Shape>(), entry[2].get<std::vector<double>>()};
}

Tensor tensor_in(const nlohmann::json& entry, const Target& target) {
  const DType dtype = entry[0] == "f" ? target.dtype : entry[0] == "b" ? DType::Bool : DType::Int64;
  return array_in(entry).to_tensor(dtype, target.device);
}

/// The same values, two places apart and with the first and last dimensions stored the other way
/// round.
Tensor spread_out(const Tensor& x) {
  if (x.dim() == 0) return x;
  const Tensor turned = x.transpose(0, -1);
  return stack({zeros_like(turned), turned}, -1).select(-1, 1).transpose(0, -1);
}

Tensors weighted_gradients(const Tensors& results, const Tensors& leaves, bool create_graph) {
  if (leaves.empty()) return {};
  Tensor total = 0 * upcast(sum(leaves[0]));
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const Tensor& result = results[i];
    if (!result.requires_grad()) continue;
    const Tensor weights = remainder(arange(result.numel(), result.device()) * 7 + i, 11) - 4;
    total += sum(upcast(result) * weights.to(DType::Float32).reshape(result.shape())) / 8;
  }
  return grad({total}, leaves, {.create_graph = create_graph, .retain_graph = true});
}

/// Errors count against the largest of all that are expected, since some derivatives cancel.
void expect_close_to(const Tensors& actual, const nlohmann::json& entries, double allowed,
                     const char* what) {
  ASSERT_EQ(actual.size(), entries.size()) << what;
  double largest = 0;
  for (const nlohmann::json& entry : entries) {
    if (entry[0] == "f") largest = std::max(largest, largest_finite(array_in(entry)));
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const Array expected = array_in(entries[i]);
    const bool is_real = entries[i][0] == "f";
    const double own = largest_finite(expected);
    EXPECT_EQ(actual[i].is_floating(), is_real) << what << ' ' << i;
    if (is_real && own < 1e-12 && expected.size() > 0) {
      EXPECT_LE(largest_finite(Array(actual[i])), allowed * largest) << what << ' ' << i;
    } else {
      EXPECT_TRUE(is_close(actual[i], expected, is_real && own > 0 ? allowed * largest / own : 0))
          << what << ' ' << i;
    }
  }
}

void check_row(const OpRow& row, const nlohmann::json& fixture, const Target& target,
               bool is_strided) {
  Tensors inputs, leaves;
  for (const nlohmann::json& entry : fixture["inputs"]) {
    Tensor input = is_strided ? spread_out(tensor_in(entry, target)) : tensor_in(entry, target);
    if (input.is_floating()) leaves.push_back(input.requires_grad_());
    inputs.push_back(input);
  }
  if (row.module) {
    StateDict state;
    for (const auto& item : fixture["state"].items())
      state.emplace_back(item.key(), tensor_in(item.value(), target));
    row.module->to(target.dtype);
    row.module->to(target.device);
    row.module->load_state_dict(state);
    auto parameters = row.module->named_parameters();
    std::ranges::sort(parameters, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [name, parameter] : parameters) leaves.push_back(parameter);
  }

  const double allowed = 2 * tolerance(target.dtype);
  const Tensors results = row.call(inputs);
  expect_close_to(results, fixture["results"], allowed, "result");
  for (const Tensor& result : results) {
    EXPECT_EQ(result.device(), target.device);
    EXPECT_TRUE(!result.is_floating() || result.dtype() == target.dtype ||
                result.dtype() == accumulator_of(target.dtype));
  }
  for (const auto& item : fixture["buffers"].items())
    EXPECT_TRUE(is_close(row.module->get_buffer(item.key()), array_in(item.value()), allowed))
        << item.key();
  expect_close_to(weighted_gradients(results, leaves, false), fixture["first"], allowed,
                  "gradient");
  const Tensors first = weighted_gradients(results, leaves, true);
  expect_close_to(first, fixture["first"], allowed, "recorded gradient");
  expect_close_to(weighted_gradients(first, leaves, false), fixture["second"], 4 * allowed,
                  "second derivative");
}

TEST_P(OpTable, EqualsPyTorch) {
  const auto fixtures =
      nlohmann::json::parse(std::ifstream(source_file("tests/gnn/op_fixtures.json")));
  const std::vector<OpRow> table = op_table();
  ASSERT_EQ(table.size(), fixtures.size());
  for (const OpRow& row : table) {
    const nlohmann::json& cases = fixtures.at(row.name);
    for (size_t i = 0; i <= cases.size(); ++i) {
      SCOPED_TRACE(row.name + (i == cases.size() ? ", strided" : i == 1 ? ", empty" : ""));
      EXPECT_NO_THROW(check_row(row, cases[i % cases.size()], GetParam(), i == cases.size()));
    }
  }
}

TEST_P(OpTable, NamesTheOpAndBothShapesInAnError) {
  const Tensor a = zeros({2, 3}, dtype(), device()), b = zeros({4, 5}, dtype(), device());
  const Tensor index = indices({0, 1});
  const std::pair<const char*, std::function<Tensor()>> calls[] = {
      {"searchsorted", [&] { return searchsorted(a, b); }},
      {"index_add", [&] { return index_add(a, 0, index, b); }},
      {"index_put", [&] { return index_put(a, {index}, b); }},
      {"index_put", [&] { return index_put(a, {b > 0}, a); }},
      {"masked_fill", [&] { return masked_fill(a, b > 0, 1); }},
      {"repeat_interleave", [&] { return repeat_interleave(a, b.to(DType::Int64), 0); }},
      {"einsum",
       [&] {
         return einsum("ij,jk", {a, b});
       }},
      {"cross", [&] { return cross(a, b); }},
      {"cdist", [&] { return cdist(a, b); }},
      {"cosine_similarity", [&] { return cosine_similarity(a, b); }},
      {"atan2", [&] { return atan2(a, b); }},
      {"kl_div", [&] { return kl_div(a, b); }},
      {"huber_loss", [&] { return huber_loss(a, b); }},
      {"smooth_l1_loss", [&] { return smooth_l1_loss(a, b); }},
      {"margin_ranking_loss", [&] { return margin_ranking_loss(a, a, b); }},
      {"cosine_embedding_loss", [&] { return cosine_embedding_loss(a, b, index); }},
      {"triplet_margin_loss", [&] { return triplet_margin_loss(a, a, b); }},
      {"Bilinear", [&] { return Bilinear(3, 5, 1)(a, b); }},
      {"GRUCell", [&] {
         GRUCell cell(3, 2);
         cell.to(dtype());
         cell.to(device());
         return cell(a, b);
       }}};
  for (const auto& [op, call] : calls) EXPECT_TRUE(is_refused(call, {op, "[2, 3]", "[4, 5]"}));
  EXPECT_REFUSED(topk(a, 4), "topk", "k is 4", "[2, 3]");
  EXPECT_REFUSED(one_hot(index, 1), "one_hot", "1");
  EXPECT_REFUSED(bincount(index - 1), "bincount", "-1");
  EXPECT_REFUSED(index_put(a, {index + 1}, a), "index_put", "index 2");
  EXPECT_REFUSED(repeat_interleave(index - 1), "negative");
  EXPECT_REFUSED(pad(a, {3, 0}, {PadMode::Reflect}), "pad", "4 elements");
  EXPECT_REFUSED(einsum("ij->k", {a}), "einsum", "'k'");
}

}  // namespace
}  // namespace gnn::test
