#include "gnn/internal/indexing/groups.h"

#include <gnn/ops/factories.h>
#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/scatter.h>

#include <numeric>

#include "gnn/internal/backend/gpu_runtime.h"
#include "sparse/internal/pattern.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(IndexGroups);

Indices read_int32(const int32_t* values, int64_t count, Device device) {
  return from_blob(const_cast<int32_t*>(values), {count}, DType::Int32, device)
      .to_vector<int64_t>();
}

void expect_sorted_and_cut(const detail::Groups& groups, const Indices& index) {
  ASSERT_EQ(groups.index().to_vector<int64_t>(), index);
  Indices order(index.size()), offsets(groups.size() + 1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int64_t position) { return std::pair(index[position], position); });
  for (const int64_t group : index) ++offsets[group + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  EXPECT_EQ(groups.offsets().to_vector<int64_t>(), offsets);
  if (groups.order().defined()) {
    EXPECT_EQ(groups.order().to_vector<int64_t>(), order);
  } else {
    EXPECT_TRUE(std::ranges::is_sorted(index));
  }

  const detail::CsrView csr = groups.csr({});
  Indices bounds, long_rows, first_chunks = {0};
  for (int64_t row = 0; row < groups.size(); ++row) {
    if (offsets[row + 1] - offsets[row] <= csr.chunk) continue;
    for (int64_t begin = offsets[row]; begin < offsets[row + 1]; begin += csr.chunk) {
      bounds.insert(bounds.end(), {begin, std::min(begin + csr.chunk, offsets[row + 1])});
    }
    long_rows.push_back(row);
    first_chunks.push_back(std::ssize(bounds) / 2);
  }
  ASSERT_EQ(csr.long_rows, long_rows.size());
  ASSERT_EQ(2 * csr.chunks, bounds.size());
  if (long_rows.empty()) return;
  const Device device = groups.index().device();
  EXPECT_EQ(read_int32(csr.chunk_bounds, 2 * csr.chunks, device), bounds);
  EXPECT_EQ(read_int32(csr.long_row, csr.long_rows, device), long_rows);
  EXPECT_EQ(read_int32(csr.first_chunk, csr.long_rows + 1, device), first_chunks);
}

/// [2, E], as a transposed list of pairs in odd rounds, and in int32 in every third.
Tensor in_some_layout(const Indices& sources, const Indices& targets, int round, Device device) {
  Indices ends = sources;
  ends.insert(ends.end(), targets.begin(), targets.end());
  const Tensor edges = tensor(ends, {2, std::ssize(sources)})
                           .to(round % 3 == 0 ? DType::Int32 : DType::Int64)
                           .to(device);
  return round % 2 == 0 ? edges : edges.t().contiguous().t();
}

TEST_P(IndexGroups, AreSortedAndCutAsPlainLoopsWould) {
  Cases cases(3);
  int round = 0;
  for (const int64_t count : {0, 1, 33, 200, 2500}) {
    for (const int64_t nodes : {1, 7, 90, 3000}) {
      Indices sources = cases.indices(count, nodes + 1);
      Indices targets = cases.skewed_indices(count, nodes);
      if (++round % 5 < 2) std::ranges::sort(round % 5 == 0 ? sources : targets);
      SCOPED_TRACE(round);
      const EdgeIndex edges(in_some_layout(sources, targets, round, device()), nodes + 1, nodes);
      expect_sorted_and_cut(*detail::row_groups(edges.adjacency()), targets);
      expect_sorted_and_cut(*detail::col_groups(edges.adjacency()), sources);
    }
  }
}

TEST_P(IndexGroups, AreCutOnlyPastAWholeChunk) {
  const int64_t chunk = detail::chunk_length(device(), 1);
  Indices index;
  for (const int64_t length : {chunk - 1, chunk, chunk + 1, 2 * chunk, 2 * chunk + 1}) {
    index.insert(index.end(), length, std::ssize(index) % 97);
  }
  expect_sorted_and_cut(*detail::Groups::of("test", indices(index), 97), index);
  // These two groups share a counter, and are long only together.
  Indices apart(chunk, 0);
  apart.insert(apart.end(), chunk, 2 * chunk);
  expect_sorted_and_cut(*detail::Groups::of("test", indices(apart), 2 * chunk + 1), apart);
}

TEST_P(IndexGroups, NoticeOneFallWhereTwoTasksMeet) {
  Indices index(16385, 1);
  index.back() = 0;
  expect_sorted_and_cut(*detail::Groups::of("test", indices(index), 2), index);
}

TEST_P(IndexGroups, NameABadEdgeWhereverItIs) {
  constexpr int64_t kEdges = 600, kNodes = 50;
  Cases cases(4);
  int round = 0;
  for (const int64_t position : {int64_t{0}, int64_t{256}, kEdges - 1}) {
    for (const int64_t bad : {int64_t{-1}, kNodes, int64_t{1} << 32, INT64_MIN}) {
      Indices ends[2] = {cases.indices(kEdges, kNodes), cases.indices(kEdges, kNodes)};
      ends[cases.integer(0, 1)][position] = bad;
      const int layout = bad == static_cast<int32_t>(bad) ? round++ : 1;
      EXPECT_REFUSED(EdgeIndex(in_some_layout(ends[0], ends[1], layout, device()), kNodes),
                     "edge " + std::to_string(position) + " is", std::to_string(bad));
    }
  }
  EXPECT_REFUSED(EdgeIndex(zeros({2, kEdges}, DType::Int64, device()), 0), "[0, 0)");
}

TEST_P(IndexGroups, SortedOnOneStreamServeAnother) {
  if (!device().is_cuda()) GTEST_SKIP() << "only a GPU has streams";
  const Tensor index = indices({2, 0, 2, 1}), values = floats({1, 2, 4, 8});
  const std::shared_ptr<void> stream(detail::gpu_runtime().create_stream(),
                                     [](void* own) { detail::gpu_runtime().destroy_stream(own); });
  synchronize(device());
  scatter(values, index, {.dim_size = 3});
  const StreamGuard on_other(stream.get());
  EXPECT_TRUE(has_values(scatter(values, index, {.dim_size = 3}), {2, 8, 5}));
}

}  // namespace
}  // namespace gnn::test
