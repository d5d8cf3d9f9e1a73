#include "sparse/internal/attend.h"

#include <gnn/ops/random.h>

#include <cmath>

#include "gnn/internal/ops/random.h"
#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Attend);

constexpr float kAttentionSlope = 0.25;

// in: values, the source's and the target's vector, edge scores, and perhaps the targets' features.
Array attended(const Entries& entries, const Arrays& in, const Array& mask) {
  const Array &values = in[0], &targets = in.size() > 4 ? in[4] : in[0];
  const int64_t heads = values.shape[1], width = values.shape[2];
  const auto scores_of = [&](const Array& x, const Array& vector) {
    Array scores({x.rows(), heads});
    for (int64_t i = 0; i < x.size(); ++i) scores[i / width] += x[i] * vector[i % vector.size()];
    return scores;
  };
  const Array sent = scores_of(values, in[1]), received = scores_of(targets, in[2]);
  Array kept({entries.rows, entries.cols, heads}), totals({entries.rows, heads}),
      out({entries.rows, heads, width});
  for (int64_t i = 0; i < entries.size() * heads; ++i) {
    const int64_t head = i % heads, row = entries.row[i / heads], column = entries.col[i / heads];
    const double score = in[3][i] + sent[column * heads + head] + received[row * heads + head];
    const double power = std::exp(score > 0 ? score : kAttentionSlope * score);
    totals[row * heads + head] += power;
    kept[(row * entries.cols + column) * heads + head] += mask[i] * power;
  }
  for (int64_t place = 0; place < kept.size(); ++place) {
    if (kept[place] == 0) continue;
    const int64_t head = place % heads, own = place / heads / entries.cols * heads + head;
    for (int64_t i = 0; i < width; ++i) {
      out[own * width + i] +=
          kept[place] / totals[own] * values[place % (entries.cols * heads) * width + i];
    }
  }
  return out;
}

TEST_P(Attend, AgreesForEveryShapeOfHeadsWithHubsAndDropout) {
  struct Case {
    int64_t heads, width, edges;
    double dropout;
    bool is_bipartite;
  };
  Cases cases;
  for (const auto& [heads, width, edges, dropout, is_bipartite] :
       {Case{2, 3, 20, 0.3, false}, Case{1, 2, 20, 0, true}, Case{1, 7, 0, 0, false},
        Case{8, 8, 150, 0.5, false}, Case{13, 1, 150, 0, true}, Case{4, 32, 90, 0.3, false},
        Case{1, 75, 2200, 0, false}}) {
    const Entries entries(is_bipartite ? 5 : 9, 9, edges, cases);
    const SparsePattern pattern = entries.pattern(device());
    // The edges' scores outweigh the nodes', so that no sum lies at the activation's kink.
    Array of_edges = cases.array({edges, heads}, 1, 2);
    for (int64_t i = 0; i < of_edges.size(); ++i)
      of_edges[i] *= entries.col[i / heads] % 2 == 0 ? -1 : 1;
    const double bound = 0.45 / static_cast<double>(width);
    Tensors inputs = {random({9, heads, width}, cases),
                      random({1, heads, width}, cases, -bound, bound),
                      random({1, heads, width}, cases, -bound, bound), make(of_edges)};
    if (is_bipartite) inputs.push_back(random({5, heads, width}, cases));
    const detail::DropMask drawn = detail::next_drop_mask(dropout);
    const Array mask(
        detail::drop(Array({edges, heads}, List(edges * heads, 1)).to_tensor(wide()), drawn));
    const auto op = [&, drops = dropout > 0](const Tensors& in) {
      return detail::attend(
          pattern, {in[0], in[1], in.size() > 4 ? in[4] : Tensor(), in[2], in[3], kAttentionSlope,
                    drops ? std::optional(drawn) : std::nullopt});
    };
    EXPECT_TRUE(agrees(op, [&](auto& in) { return attended(entries, in, mask); }, inputs,
                       {.order = edges == 20 ? 2 : 1}))
        << heads << " heads of " << width;
  }
}

}  // namespace
}  // namespace gnn::test
