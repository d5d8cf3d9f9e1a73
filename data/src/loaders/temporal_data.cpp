#include <gnn/data/temporal.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/indexing/groups.h"
#include "sparse/internal/draws.h"

namespace gnn {
namespace {

using namespace detail;

constexpr const char* kTemporalLoaderOp = "TemporalDataLoader";

template <class Change>
TemporalData with_each_field(TemporalData events, const Change& change) {
  for (Tensor* field : {&events.src, &events.dst, &events.t, &events.msg, &events.y}) {
    if (field->defined()) *field = change(*field);
  }
  return events;
}

void require_stream(std::string_view op, const TemporalData& events) {
  require_index(op, events.src);
  require_index(op, events.dst);
  GNN_CHECK(
      events.t.defined() && events.t.dim() == 1 && events.src.dim() == 1 && events.dst.dim() == 1,
      op, "src, dst and t must be vectors, got {}, {} and {}", describe(events.src),
      describe(events.dst), describe(events.t));
  const int64_t count = events.num_events();
  with_each_field(events, [&](const Tensor& field) {
    GNN_CHECK(field.dim() > 0 && field.size(0) == count && field.device() == events.src.device(),
              op, "each field needs a row for each of the {} events on {}, got {}", count,
              to_string(events.src.device()), describe(field));
    return field;
  });
  const Tensor goes_back = ~(events.t.slice(0, 1, count) >= events.t.slice(0, 0, -1));
  GNN_CHECK(!any(goes_back).item<bool>(), op,
            "event {} is earlier than the one before it; sort the events by time",
            argmax(goes_back, 0).item<int64_t>() + 1);
}

LoaderPlan plan_for_events(const TemporalData& data, const TemporalDataLoaderOptions& options) {
  require_stream(kTemporalLoaderOp, data);
  const double ratio = options.neg_sampling_ratio;
  const auto largest_batch = static_cast<double>(std::min(options.batch_size, data.num_events()));
  GNN_CHECK(ratio >= 0 && ratio * largest_batch <= kMaxIndex, kTemporalLoaderOp,
            "neg_sampling_ratio must give from 0 to 2^31 - 1 negatives in a batch, got {}", ratio);
  const bool draws = ratio > 0 && data.num_events() > 0;
  const int64_t lowest = draws ? amin(data.dst).item<int64_t>() : 0;
  const int64_t highest = draws ? amax(data.dst).item<int64_t>() : 0;
  GNN_CHECK(lowest >= 0 && highest < kMaxIndex, kTemporalLoaderOp,
            "dst must lie in [0, 2^31 - 1), got {}", lowest < 0 ? lowest : highest);

  auto make = [=](const Tensor& chosen, uint64_t seed) {
    const auto first = chosen[0].item<int64_t>();
    TemporalBatch batch{data.slice(first, first + chosen.numel())};
    std::vector<Tensor> nodes = {batch.src.to(DType::Int64), batch.dst.to(DType::Int64)};
    if (draws) {
      std::vector<int64_t> others(std::llrint(ratio * static_cast<double>(chosen.numel())));
      Draws random(key_of_seed(seed), 0);
      for (int64_t& node : others) node = lowest + random.below(highest - lowest + 1);
      batch.neg_dst = nodes.emplace_back(tensor(others).to(data.dst.device()));
    }
    batch.n_id = unique(cat(nodes)).values;
    return batch;
  };
  return {.op = kTemporalLoaderOp,
          .inputs = data.num_events(),
          .batch_size = options.batch_size,
          .shuffle = false,
          .drop_last = options.drop_last,
          .seed = draws ? options.seed : 0,
          .num_workers = 0,
          .distributed = false,
          .new_maker = [make] { return make; }};
}

}  // namespace

int64_t TemporalData::num_nodes() const { return std::max(size_covering(src), size_covering(dst)); }

TemporalData TemporalData::slice(int64_t begin, int64_t end) const {
  return with_each_field(*this, [&](const Tensor& field) { return field.slice(0, begin, end); });
}

TemporalData TemporalData::to(Device device) const {
  return with_each_field(*this, [&](const Tensor& field) { return field.to(device); });
}

std::array<TemporalData, 3> TemporalData::train_val_test_split(double val_ratio,
                                                               double test_ratio) const {
  constexpr std::string_view kOp = "train_val_test_split";
  require_stream(kOp, *this);
  GNN_CHECK(val_ratio >= 0 && test_ratio >= 0 && val_ratio + test_ratio <= 1, kOp,
            "the ratios must not be negative, nor add up past 1, got {} and {}", val_ratio,
            test_ratio);
  const int64_t count = num_events();
  const auto up_to = [&](double quantile) -> int64_t {
    if (count == 0) return 0;
    return sum(t <= t[static_cast<int64_t>(quantile * static_cast<double>(count - 1))])
        .item<int64_t>();
  };
  const int64_t val = up_to(1 - val_ratio - test_ratio), test = up_to(1 - test_ratio);
  return {slice(0, val), slice(val, test), slice(test, count)};
}

TemporalDataLoader::TemporalDataLoader(const TemporalData& data,
                                       const TemporalDataLoaderOptions& options)
    : Loader(plan_for_events(data, options)) {}

}  // namespace gnn
