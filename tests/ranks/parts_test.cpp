#include <gnn/ranks/exchange.h>

#include "tests/ranks/cut_graph.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RanksParts);

Tensor divided(const Tensor& whole, Cut cut) {
  const Tensor ids = flip(mask_to_index(owners_of(cut) == rank()), 0);
  return as_part(whole[ids.to(whole.device())], ids);
}

/// `x` is [30, 4] and `w` is [4].
struct PartCase {
  const char* text;
  Tensor (*op)(const Tensor& x, const Tensor& w);
};

#define PART_CASE(...)                                                                        \
  {                                                                                           \
#__VA_ARGS__,                                                                             \
        [](const Tensor& x, [[maybe_unused]] const Tensor& w) { return Tensor(__VA_ARGS__); } \
  }

// clang-format off
const PartCase kServed[] = {
    PART_CASE(relu(x * w + 1) / exp(w)),
    PART_CASE(maximum(x, w) + where(x > 0, x, 2).detach()),
    PART_CASE(dropout(x) + dropout(x * w) + dropout(relu(x + w))),
    PART_CASE(dropout(x.unsqueeze(2).expand({30, 4, 257}))),
    PART_CASE(x + randn({30, 4}, x.device()) * w),
    PART_CASE(x * (is_part(x) ? divided(gather_whole(exp(x)), Cut::Island) : exp(x))),
    PART_CASE(pad(topk(x, 2, 1).values, {1, 1}) + sort(x, 1).values),
    PART_CASE(x * w.expand({30, 4})),
    PART_CASE(sum(x * w) / x.size(0) + sum(square(w))),
    PART_CASE((x - mean(x, 0)) / stddev(x * w, 0)),
    PART_CASE(amax(x * w, 0) + amin(x) + logsumexp(x, 0)),
    PART_CASE(argmax(x, 0) + sum(argmin(x, 1))),
    PART_CASE(softmax(x * w, 0) + log_softmax(x, 1)),
    PART_CASE(linalg::vector_norm(x * w, 2, 1) + linalg::vector_norm(x)),
    PART_CASE(matmul(x, w)),
    PART_CASE(matmul(x.reshape({-1, 2, 2}), x.reshape({30, 2, 2}).transpose(1, 2))),
    PART_CASE(stack({x.select(1, 0), chunk(x, 4, 1)[2].squeeze(1)}, 1)),
    PART_CASE(dropout(cat({x, x[x.select(1, 0) > 0] * w}))),
    PART_CASE(x[x.select(1, 1) > 0] * (x * w)[x.select(1, 1) > 0]),
    PART_CASE(x[tensor({29, 3, 3, 17}).to(x.device())] * w),
    PART_CASE(x[arange(30, x.device()) < 9]),
    PART_CASE(w[argmax(x, 1)] * gather(x, 1, argmin(x, 1, true)).squeeze(1)),
    PART_CASE(global_mean_pool(x * w, argmax(x, 1))),
    PART_CASE(global_mean_pool(x * w, remainder(arange(30, x.device()), 4))),
    PART_CASE(cross_entropy(x * w, argmin(x, 1), {.ignore_index = 2, .weight = abs(w.detach())})),
    PART_CASE(mse_loss(x * w, zeros_like(x))),
    PART_CASE(gather_whole(x * w).t()),
};
// clang-format on

const PartCase kRefused[] = {
    PART_CASE(x.t()),
    PART_CASE(x[0]),
    PART_CASE(x.slice(0, 0, 5)),
    PART_CASE(flatten(x)),
    PART_CASE(x.unsqueeze(0)),
    PART_CASE(cumsum(x, 0)),
    PART_CASE(flip(x, 0)),
    PART_CASE(argsort(x, 0)),
    PART_CASE(matmul(ones({2, 30}, x.dtype(), x.device()), x)),
    PART_CASE(x[argmax(x, 1)]),
    PART_CASE(tensor(x.to_vector())),
    PART_CASE(tensor({x.data<float>() == nullptr})),
    PART_CASE(all_reduce(x)),
};

#undef PART_CASE

TEST_P(RanksParts, BatchNormCountsAPlainTensorOnce) {
  const Tensor part = divided(zeros({30, 4}, DType::Float32, device()), Cut::Scattered);
  BatchNorm norm(1, {.momentum = 1});
  norm.to(device());
  norm(tensor({1.0F, 3.0F}).unsqueeze(1).to(device()));
  EXPECT_NEAR(norm.module.running_var->item<double>(), 2, 1e-6);
}

TEST_P(RanksParts, OpsGiveTheWholeResultAndGradients) {
  Cases cases;
  const Tensor whole = random({30, 4}, cases), weights = random({4}, cases);
  for (const Cut cut : {Cut::Scattered, Cut::Idle}) {
    const Tensor part = divided(whole, cut);
    for (const auto& [text, op] : kServed) {
      const auto results = [&, run = op](const Tensor& rows) {
        manual_seed(2);
        const Tensor x = rows.detach().requires_grad_(), w = weights.detach().requires_grad_();
        const Tensor out = run(x, w);
        if (!out.requires_grad()) return Tensors{gather_whole(out)};
        const Tensors found =
            grad(std::vector{out}, {x, w}, {.seeds = {randn(out.shape(), device())}});
        return Tensors{gather_whole(out), gather_whole(found[0]), found[1]};
      };
      const Tensors expected = alone([&] { return results(whole); }), actual = results(part);
      ASSERT_EQ(actual.size(), expected.size()) << text;
      for (size_t i = 0; i < actual.size(); ++i)
        EXPECT_TRUE(is_close(actual[i], Array(expected[i]), 1e-5)) << text << ", result " << i;
    }
  }
}

TEST_P(RanksParts, OtherOpsAcrossRowsThrow) {
  const Tensor x = divided(ones({30, 4}, dtype(), device()), Cut::Scattered);
  for (const PartCase& each : kRefused)
    EXPECT_REFUSED(each.op(x, {}), "in parts", "gather_whole") << each.text;
  EXPECT_REFUSED(part_like(x, local_rows(x).detach().requires_grad_()), "the same on all ranks");
}

TEST_P(RanksParts, ChangeInPlaceAndTellTheirRows) {
  const Tensor whole = arange(30, device()).to(dtype());
  Tensor x = divided(whole, Cut::Scattered);
  EXPECT_EQ(x.shape(), Shape{30});
  EXPECT_TRUE(is_close(local_rows(x), Array(row_ids(x))));
  const Tensor w = ones({}, dtype(), device()).requires_grad_(), loss = sum(x * w);
  x.copy_(whole * 2);
  EXPECT_EQ(sum(x).item(), 870);
  EXPECT_REFUSED(loss.backward(), "changed in place");
}

TEST_P(RanksParts, MetricsAreThoseOfTheWhole) {
  Cases cases;
  const Tensor scores = random({30, 3}, cases), labels = indices(cases.indices(30, 3));
  const auto metrics = [](const Tensor& x, const Tensor& y) {
    const Tensor flags = (y == 1).to(DType::Float32), first = x.select(1, 0);
    std::vector all = confusion_matrix(x, y).to_vector<double>();
    all.insert(all.end(), {accuracy(x, y), f1_score(x, y), f1_score(first, flags),
                           roc_auc(first, flags), mae(first, flags), rmse(first, flags)});
    return tensor(all);
  };
  for (const Cut cut : {Cut::Scattered, Cut::Idle}) {
    EXPECT_TRUE(is_close(metrics(divided(scores, cut), divided(labels, cut)),
                         Array(metrics(scores, labels))));
  }
}

TEST_P(RanksParts, ExchangeRowsOfAnyCount) {
  // Rank a sends (a + b) % 3 rows to rank b, which hold 10 a + b.
  std::vector<int64_t> counts, sent, expected;
  for (int other = 0; other < world_size(); ++other) {
    counts.push_back((rank() + other) % 3);
    sent.insert(sent.end(), counts.back(), 10 * rank() + other);
    expected.insert(expected.end(), counts.back(), 10 * other + rank());
  }
  const auto rows = [](const Indices& values) {
    return stack({indices(values), -indices(values)}, 1);
  };
  RowExchange first(rows(sent), counts), second(rows(sent).to(DType::Float16), counts);
  EXPECT_EQ(all_reduce(indices({1})).item<int64_t>(), world_size());
  EXPECT_EQ(first.receive_counts(), counts);
  EXPECT_TRUE(has_same_bits(second.finish(), rows(expected).to(DType::Float16)));
  EXPECT_TRUE(has_same_bits(first.finish(), rows(expected)));
  EXPECT_REFUSED(first.finish(), "called before");
  EXPECT_REFUSED(RowExchange(zeros({3}), {4}), "do not divide the rows");
}

}  // namespace
}  // namespace gnn::test
