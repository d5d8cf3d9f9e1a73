#include <gnn/gnn.h>
#include <gnn/sparse/neighbor_list.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sparse/internal/pattern.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Neighbors);
GNN_SUITE_ON_ALL_DEVICES(NeighborSearch);

/// Target, source and shift.
using AtomPair = std::array<int64_t, 5>;

std::vector<AtomPair> pairs_in(const NeighborList& list) {
  const Indices targets = list.edge_index.target().to_vector<int64_t>(),
                sources = list.edge_index.source().to_vector<int64_t>(),
                shifts = list.shifts.defined() ? list.shifts.to_vector<int64_t>()
                                               : Indices(3 * targets.size());
  EXPECT_TRUE(std::ranges::is_sorted(targets));
  EXPECT_FALSE(detail::row_groups(list.edge_index.adjacency())->order().defined());
  std::vector<AtomPair> pairs(targets.size());
  for (size_t e = 0; e < targets.size(); ++e) {
    pairs[e] = {targets[e], sources[e], shifts[3 * e], shifts[3 * e + 1], shifts[3 * e + 2]};
  }
  std::ranges::sort(pairs);
  return pairs;
}

double pair_component(const AtomPair& pair, const Array& pos, const double* cell, int64_t d) {
  return pos(pair[1], d) - pos(pair[0], d) +
         (pair[2] * cell[d] + pair[3] * cell[3 + d] + pair[4] * cell[6 + d]);
}

/// Tries each shift up to `reach` along the periodic axes.
std::vector<AtomPair> all_pairs(const Array& pos, double cutoff, const Indices& batch,
                                const Array& cells, const Indices& pbc, int64_t reach) {
  std::vector<AtomPair> pairs;
  for (int64_t i = 0; i < pos.rows(); ++i) {
    const int64_t *flags = &pbc[3 * batch[i]], x = reach * flags[0], y = reach * flags[1],
                  z = reach * flags[2];
    for (int64_t j = 0; j < pos.rows(); ++j) {
      for (int64_t n = 0; batch[i] == batch[j] && n < (2 * x + 1) * (2 * y + 1) * (2 * z + 1);
           ++n) {
        const AtomPair pair = {i, j, n / (2 * z + 1) / (2 * y + 1) - x,
                               n / (2 * z + 1) % (2 * y + 1) - y, n % (2 * z + 1) - z};
        double squared = 0;
        for (int64_t d = 0; d < 3 && squared < cutoff * cutoff; ++d) {
          squared += std::pow(pair_component(pair, pos, &cells.values[9 * batch[i]], d), 2);
        }
        if (squared < cutoff * cutoff && pair != AtomPair{i, i, 0, 0, 0}) pairs.push_back(pair);
      }
    }
  }
  return pairs;
}

/// For each row of y, the rows of x by distance and then by number: sources, and then targets.
std::vector<double> sorted_by_distance(const Array& x, const Array& y, const Indices& batch_x,
                                       const Indices& batch_y, size_t most, double radius) {
  std::vector<double> sources, targets;
  for (int64_t i = 0; i < y.rows(); ++i) {
    std::vector<std::pair<double, int64_t>> found;
    for (int64_t j = 0; j < x.rows(); ++j) {
      if (!batch_x.empty() && batch_x[j] != batch_y[i]) continue;
      const double *a = &x.values[j * x.width()], *b = &y.values[i * x.width()];
      double squared = 0;
      for (int64_t d = 0, width = x.width(); d < width; ++d)
        squared += (a[d] - b[d]) * (a[d] - b[d]);
      if (squared < radius * radius) found.emplace_back(squared, j);
    }
    std::ranges::sort(found);
    found.resize(std::min(most, found.size()));
    for (const auto& other : found) sources.push_back(static_cast<double>(other.second));
    targets.resize(sources.size(), static_cast<double>(i));
  }
  sources.insert(sources.end(), targets.begin(), targets.end());
  return sources;
}

Indices ascending_indices(Cases& cases, int64_t count, int64_t size) {
  Indices batch = cases.indices(count, size);
  std::ranges::sort(batch);
  return batch;
}

TEST_P(Neighbors, AgreeWithAllImagesOfTriclinicCellsInABatch) {
  Cases cases;
  for (int trial = 0; trial < 2; ++trial) {
    // Every mix of open and periodic axes. The heights are above 0.6, and some below the cutoff.
    Array cells = cases.array({8, 3, 3}, -0.2, 0.2);
    Indices pbc;
    for (int64_t i = 0; i < 24; ++i) {
      cells.values[3 * i + i % 3] += cases.real(1.2, 2.5);
      pbc.push_back(((i / 3) >> (i % 3)) & 1);
    }
    const Indices batch = ascending_indices(cases, 24, 8);
    const Tensor pos = random({24, 3}, cases, -1, 1), cell = make(cells);
    const NeighborOptions options{indices(batch), cell, indices(pbc).reshape({8, 3}) != 0};
    EXPECT_EQ(pairs_in(neighbor_list(pos, 1.7, options)),
              all_pairs(Array(pos), 1.7, batch, Array(cell), pbc, 4));
  }
}

TEST_P(NeighborSearch, FindsTheNearestImagesAndThoseOfASecondSet) {
  Cases cases;
  // A crystal, a slab, a wire and a molecule. Rows 0, 4, 8 and 12 are also the second set.
  const Indices batch = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
  const Indices pbc = {1, 1, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0};
  Tensor x = random({16, 3}, cases).to(DType::Float64);
  x[5][1].fill_(6);
  const Tensor y = x.slice(0, 0, 16, 4), batch_y = indices({0, 1, 2, 3});
  const Tensor cells = (1.5 * eye(3, dtype(), device()) + random({4, 3, 3}, cases, -0.2, 0.2));
  const NeighborOptions options{indices(batch), cells, indices(pbc).reshape({4, 3}) != 0};
  const Array pos(x), cell(cells);

  constexpr size_t kNearest = 5;
  std::vector<std::vector<double>> lengths(16);
  std::vector<AtomPair> of_second = {{0, 0}, {1, 4}, {2, 8}, {3, 12}};
  for (AtomPair pair : all_pairs(pos, 9, batch, cell, pbc, 4)) {
    const auto along = [&](int d) {
      return pair_component(pair, pos, &cell.values[9 * batch[pair[0]]], d);
    };
    const double length = std::hypot(along(0), along(1), along(2));
    lengths[pair[0]].push_back(length);
    if (pair[0] % 4 != 0 || length >= 1.8) continue;
    pair[0] /= 4;
    of_second.push_back(pair);
  }
  std::ranges::sort(of_second);
  EXPECT_EQ(pairs_in(neighbor_list(x, y, 1.8, options, batch_y)), of_second);

  std::vector<double> in_one, in_two;
  for (size_t i = 0; i < 16; ++i) {
    std::ranges::sort(lengths[i]);
    lengths[i].resize(std::min(kNearest, lengths[i].size()));
    in_one.insert(in_one.end(), lengths[i].begin(), lengths[i].end());
    lengths[i].insert(lengths[i].begin(), 0);
    if (i % 4 == 0) in_two.insert(in_two.end(), lengths[i].begin(), lengths[i].end());
  }
  const auto norms = [](const Tensor& vectors) { return sqrt(sum(vectors * vectors, 1)); };
  EXPECT_TRUE(is_close(norms(edge_vectors(x, knn_list(x, kNearest, options), options)),
                       {{std::ssize(in_one)}, in_one}));
  EXPECT_TRUE(
      is_close(norms(edge_vectors(x, y, knn_list(x, y, kNearest + 1, options, batch_y), options)),
               {{std::ssize(in_two)}, in_two}));

  // A point far above a slab needs no more images than one within it.
  const NeighborOptions slab{{}, cells[1], options.pbc[1]};
  EXPECT_EQ(knn_list(x.slice(0, 0, 1), x.slice(0, 0, 1) + floats({0, 1e6, 0}), 2, slab)
                .edge_index.num_edges(),
            2);
  EXPECT_EQ(knn_list(x, 0, options).edge_index.num_edges(), 0);
  EXPECT_EQ(knn_list(x.slice(0, 0, 0), 3, slab).edge_index.num_edges(), 0);
}

TEST_P(Neighbors, FindOwnImagesInACubeAndASlab) {
  const Tensor atom = floats({0.25, 7, -3}).reshape({1, 3}), cube = eye(3, dtype(), device());
  const NeighborList list = neighbor_list(atom, 1.5, {.cell = cube});
  EXPECT_EQ(list.edge_index.num_edges(), 18);
  EXPECT_TRUE(
      has_values(edge_vectors(atom, list, {.cell = cube}), list.shifts.to_vector<double>()));
  EXPECT_EQ(neighbor_list(atom, 1, {.cell = cube}).edge_index.num_edges(), 0);

  const Tensor flat = floats({1, 0, 0, 0, 1, 0, 0, 0, 0}).reshape({3, 3});
  const NeighborList slab = neighbor_list(atom, 1.5, {{}, flat, tensor({true, true, false})});
  EXPECT_TRUE(has_values(slab.shifts.select(1, 2), std::vector<double>(8)));
  EXPECT_FALSE(
      neighbor_list(atom, 1.5, {{}, flat, tensor({false, false, false})}).shifts.defined());
  EXPECT_EQ(neighbor_list(atom.slice(0, 0, 0), 2, {.cell = cube}).shifts.shape(), (Shape{0, 3}));
}

TEST_P(Neighbors, JoinAtomsAtOnePointButNotAcrossStructures) {
  const Tensor pos = floats({0, 0, 0, 0, 0, 0, 0, 0, 0, 9, 9, 9}).reshape({4, 3});
  EXPECT_EQ(pairs_in(neighbor_list(pos, 1, {indices({0, 0, 5, 5})})),
            (std::vector<AtomPair>{{0, 1}, {1, 0}}));
}

TEST_P(Neighbors, GiveEdgeVectorsWithTwoDerivativesInPositionsAndCells) {
  Cases cases;
  const Tensor pos = random({4, 3}, cases);
  for (const Indices& batch : {Indices{0, 0, 0, 0}, Indices{0, 0, 1, 1}}) {
    const Tensor cells =
        random({batch[3] + 1, 3, 3}, cases, -0.2, 0.2) + 1.5 * eye(3, dtype(), device());
    const NeighborList list = neighbor_list(pos, 1.4, {indices(batch), cells});
    const Array edges = Array(list.edge_index.to_tensor()), shifts = Array(list.shifts);
    const auto reference = [&](const Arrays& in) {
      Array out(shifts.shape);
      for (int64_t i = 0; i < 3 * out.rows(); ++i) {
        const auto whole = [](double x) { return static_cast<int64_t>(x); };
        const int64_t e = i / 3;
        const AtomPair pair = {whole(edges(1, e)), whole(edges(0, e)), whole(shifts(e, 0)),
                               whole(shifts(e, 1)), whole(shifts(e, 2))};
        out.values[i] = pair_component(pair, in[0], &in[1].values[9 * batch[pair[0]]], i % 3);
      }
      return out;
    };
    ASSERT_GT(shifts.rows(), 8);
    EXPECT_TRUE(agrees(
        [&](const Tensors& in) {
          return edge_vectors(in[0], list, {indices(batch), in[1]});
        },
        reference, {pos, cells}));
  }
}

TEST_P(NeighborSearch, GivesTheSameDistancesForAtomsMovedOutAndForASkewedCell) {
  Cases cases;
  const auto wide = [&](const Array& array) { return array.to_tensor(DType::Float64, device()); };
  const Tensor pos = wide(cases.array({6, 3}, 0, 2)), cell = 2 * eye(3, DType::Float64, device());
  const auto lengths = [](const Tensor& atoms, const Tensor& box) {
    const Tensor vectors =
        edge_vectors(atoms, neighbor_list(atoms, 2.5, {.cell = box}), {.cell = box});
    return sort(sqrt(sum(vectors * vectors, 1))).values;
  };
  const Array expected = Array(lengths(pos, cell));
  EXPECT_TRUE(
      is_close(lengths(pos + matmul(floor(wide(cases.array({6, 3}, -999, 999))), cell), cell),
               expected, 1e-11));
  // The same lattice. Counted along these vectors, its images would be past the limit.
  const Tensor skewed = wide({{3, 3}, {2, 0, 0, 1400, 2, 0, -600, 1800, 2}});
  EXPECT_TRUE(is_close(lengths(pos, skewed), expected));
}

TEST_P(NeighborSearch, KeepsBothDirectionsOrNeitherAtTheCutoff) {
  Cases cases;
  const Tensor start = cases.array({1, 3}, -9, 9).to_tensor(DType::Float64, device());
  const Tensor pos = start + (arange(12, device()).to(DType::Float64) * 3.61).unsqueeze(1) *
                                 eye(3, DType::Float64, device())[0];
  const std::vector<AtomPair> pairs =
      pairs_in(neighbor_list(pos, 3.61, {.cell = 3.61 * eye(3, DType::Float64)}));
  EXPECT_GE(pairs.size(), 132);
  for (const auto& [i, j, a, b, c] : pairs) {
    ASSERT_TRUE(std::ranges::binary_search(pairs, AtomPair{j, i, -a, -b, -c}));
  }
}

TEST_P(NeighborSearch, CopesWithDistantPointsAndADenseCluster) {
  Cases cases;
  Array pos = cases.array({340, 3}, -3, 3);
  for (int64_t i = 0; i < 270 * 3; ++i) pos.values[i] *= 0.01;
  for (int64_t i = 330 * 3; i < 340 * 3; ++i) pos.values[i] += i < 335 * 3 ? 1e7 : -1e30;
  const Tensor points = pos.to_tensor(DType::Float64, device());
  const EdgeIndex edges = radius_graph(points, 2, {.loop = true});
  EXPECT_TRUE(has_values(edges.to_tensor(), sorted_by_distance(pos, pos, {}, {}, SIZE_MAX, 2)));
  const Threads threads(3);
  EXPECT_EQ(neighbor_list(points, 2).edge_index.num_edges(), edges.num_edges() - 340);
}

TEST_P(Neighbors, OfTwoSetsAgreeWithSortingInAnyDimension) {
  Cases cases;
  for (const int64_t dims : {1, 2, 3, 5, 12}) {
    // Halves make many ties. The last graph of each set is not in the other.
    const Tensor x = floor(random({130, dims}, cases, -4, 4)) / 2,
                 y = floor(random({14, dims}, cases, -4, 4)) / 2;
    Indices batch_x = ascending_indices(cases, 130, 2), batch_y = ascending_indices(cases, 14, 2);
    batch_x.back() = 7;
    batch_y.back() = 4;
    const double r = 1.5 * std::floor(std::sqrt(dims));
    const auto expected = [&](size_t most, double bound) {
      return sorted_by_distance(Array(x), Array(y), batch_x, batch_y, most, bound);
    };
    const Tensor in_x = indices(batch_x), in_y = indices(batch_y);
    EXPECT_TRUE(has_values(knn(x, y, 5, {in_x, in_y}).to_tensor(), expected(5, INFINITY)));
    EXPECT_TRUE(has_values(radius(x, y, r, {in_x, in_y}).to_tensor(), expected(SIZE_MAX, r)));
    EXPECT_TRUE(has_values(radius(x, y, r, {in_x, in_y, 3}).to_tensor(), expected(3, r)));
    EXPECT_EQ(knn(x, y, 1).num_sources(), 130);
    EXPECT_EQ(knn(x.slice(0, 0, 0), y, 1).num_edges() + radius(x, y.slice(0, 0, 0), 1).num_edges(),
              0);
  }
}

TEST_P(NeighborSearch, IsExactInManyDimensionsWhereProductsCancel) {
  Cases cases;
  // Two tight clusters far apart, and more sources than one tile holds.
  Array x = cases.array({4200, 10}, -1e-3, 1e-3), y = cases.array({3, 10}, -1e-3, 1e-3);
  for (int64_t i = 0; i < 4200; i += 2) x.values[10 * i] += 100;
  const Tensor sources = x.to_tensor(DType::Float64, device()),
               targets = y.to_tensor(DType::Float64, device());
  const AutocastGuard autocast(DType::BFloat16);
  for (const int64_t k : {4, 70}) {
    EXPECT_TRUE(has_values(knn(sources, targets, k).to_tensor(),
                           sorted_by_distance(x, y, {}, {}, k, INFINITY)));
  }
  const Tensor few = sources.slice(0, 0, 60);
  EXPECT_TRUE(
      has_same_bits(knn_graph(few, 3).source().reshape({60, 3}),
                    knn(few, few, 4).source().reshape({60, 4}).slice(1, 1, 4).contiguous()));
}

TEST_P(NeighborSearch, OfTwoClustersInAdjacentBinsFindsOnlyTheirPairs) {
  const Tensor x = cat({zeros({4200}, dtype(), device()), floats({1})});
  EXPECT_TRUE(has_values(radius(x, full({4200}, 1.5, dtype(), device()), 1).source(),
                         std::vector<double>(4200, 4200)));
  // In the middle of a cell, with the second set two cells along x.
  const Tensor along_x = floats({1, 0, 0});
  const NeighborList list =
      neighbor_list(x.unsqueeze(1) * along_x + 5.25, (21.5 * along_x + 5.25).expand({4200, 3}), 1,
                    {.cell = 10 * eye(3)});
  std::vector<AtomPair> expected;
  expected.reserve(4200);
  for (int64_t i = 0; i < 4200; ++i) expected.push_back({i, 4200, 2, 0, 0});
  EXPECT_EQ(pairs_in(list), expected);
}

TEST_P(NeighborSearch, RanksByAngleWithCosine) {
  const Tensor x = floats({1, 1, 100, 1, 0, 0, -1, 0.1, 1, 9}).reshape({5, 2});
  EXPECT_TRUE(has_values(knn(x, floats({1, 0}).unsqueeze(0), 5, {.cosine = true}).source(),
                         {1, 0, 4, 2, 3}));
  EXPECT_EQ(knn_graph(x, 1, {.cosine = true}).source()[0].item<int64_t>(), 4);
}

TEST_P(NeighborSearch, SamplesFarthestPoints) {
  Cases cases;
  const Array pos = Array(floor(random({303, 2}, cases, -9, 9)));
  Indices batch(303, 2);
  std::fill_n(batch.begin(), 3, 0);
  for (const bool random_start : {false, true}) {
    const Indices samples =
        fps(make(pos), {indices(batch), 0.07, random_start}).to_vector<int64_t>();
    ASSERT_EQ(samples.size(), 1 + 21);
    EXPECT_TRUE(random_start ? samples[0] < 3 && samples[1] >= 3
                             : samples[0] == 0 && samples[1] == 3);
    std::vector<double> nearest(303, INFINITY);
    for (size_t s = 2; s < samples.size(); ++s) {
      for (int64_t i = 3; i < 303; ++i) {
        nearest[i] = std::min(nearest[i], std::pow(pos(i, 0) - pos(samples[s - 1], 0), 2) +
                                              std::pow(pos(i, 1) - pos(samples[s - 1], 1), 2));
      }
      ASSERT_EQ(samples[s], std::max_element(nearest.begin() + 3, nearest.end()) - nearest.begin());
    }
  }
  EXPECT_TRUE(has_values(fps(floats({1, 1, 1}), {{}, 1, false}), {0, 1, 2}));
  EXPECT_EQ(fps(floats({})).numel(), 0);
}

TEST_P(NeighborSearch, WithASkinMissesNoPairWhileAtomsAndCellsMove) {
  Cases cases;
  Tensor pos = random({10, 3}, cases, -3, 3);
  NeighborOptions options{indices(ascending_indices(cases, 10, 2)),
                          2 * eye(3, dtype(), device()) + random({2, 3, 3}, cases, -0.2, 0.2)};
  VerletList verlet(1.5, 0.4);
  const SparsePattern first = verlet.update(pos, options).edge_index.adjacency();
  EXPECT_TRUE(verlet.update(pos + 0.1, options).edge_index.adjacency().is_same(first));
  for (int step = 0; step < 24; ++step) {
    // In place, as a simulation does. Later the cells shrink under atoms that stand still.
    if (step < 12) pos.copy_(pos + random({10, 3}, cases, -0.06, 0.06));
    if (step >= 12) options.cell.copy_(options.cell * 0.98);
    ASSERT_EQ(pairs_in(within_cutoff(pos, verlet.update(pos, options), 1.5, options)),
              pairs_in(neighbor_list(pos, 1.5, options)));
  }
  const int64_t searches = verlet.num_searches();
  EXPECT_TRUE(searches > 2 && searches < 12) << searches;
  options.pbc = tensor({true, false, true});
  verlet.update(pos, options);
  options.batch = zeros_like(options.batch);
  verlet.update(pos, options);
  EXPECT_EQ(verlet.num_searches(), searches + 2);
  EXPECT_REFUSED(verlet.update(pos * floats({1, NAN, 1}), options), "NaN");
}

TEST_P(NeighborSearch, NamesBadInput) {
  const Tensor pos = zeros({2, 3}, dtype(), device()), cube = eye(3), two = stack({cube, cube});
  EXPECT_REFUSED(neighbor_list(pos, NAN), "cutoff");
  EXPECT_REFUSED(neighbor_list(pos.t(), 1, {.cell = cube}), "[N, 3]");
  EXPECT_REFUSED(neighbor_list(pos, 1, {.cell = ones({3, 3})}), "axis 0 of cell 0", "plane");
  EXPECT_REFUSED(neighbor_list(pos, 1, {.pbc = tensor({true, false, false})}),
                 "need a floating cell");
  EXPECT_REFUSED(neighbor_list(pos, 1, {.cell = two}), "2 cells need a batch");
  EXPECT_REFUSED(neighbor_list(pos, 1, {indices({0, 2}), two}), "structure 2");
  EXPECT_REFUSED(neighbor_list(pos, 5, {.cell = cube * 1e-10}), "images", "unit");
  EXPECT_REFUSED(neighbor_list(pos + 1e20, 1, {.cell = cube}), "atom 0", "cells away");
  EXPECT_REFUSED(edge_vectors(pos, neighbor_list(pos, 2, {.cell = cube})), "cell");
  EXPECT_REFUSED(knn(pos, pos.t(), 1), "dimensions");
  EXPECT_REFUSED(radius(pos, pos, 1, {indices({0, 0})}), "batch_y");
  EXPECT_REFUSED(fps(pos, {.ratio = 0}), "ratio");
  EXPECT_REFUSED(VerletList(1, -1), "skin");
}

}  // namespace
}  // namespace gnn::test
