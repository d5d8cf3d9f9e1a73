#include "gnn/internal/ranks/row_route.h"

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/part_rows.h"

namespace gnn::detail {
namespace {

bool stays_on_rank(const RowRoute& route) { return route.send_counts.empty(); }

Tensor own_or_copy(const Tensor& x) {
  const bool is_own = x.is_contiguous() && TensorImpl::is_sole_owner(x) && !storage_of(x).frozen;
  return is_own ? x.detach() : x.detach().clone();
}

/// Rank by rank, since two may have been sent the same row.
void add_returned(const Tensor& out, const RowRoute& route, const Tensor& returned) {
  if (stays_on_rank(route)) return put_rows(out, route.index, returned, /*adds=*/true);
  for (int64_t first = 0; const int64_t count : route.send_counts) {
    put_rows(out, route.index.slice(0, first, first + count),
             returned.slice(0, first, first + count), /*adds=*/true);
    first += count;
  }
}

}  // namespace

struct RowFetch::WayBack {
  RowRoute route;
  Shape shape;
  /// The gradient of the fetched rows, unless it is on its way.
  Tensor grad = {};
  std::optional<RowExchange> exchange = {};

  void start(const Tensor& of_fetched) {
    exchange.reset();
    if (stays_on_rank(route) || grad_enabled()) {
      grad = of_fetched;
    } else {
      exchange.emplace(of_fetched, route.receive_counts);
    }
  }

  Tensor added_to(const Tensor& of_own) {
    if (grad_enabled()) {
      const Tensor returned = return_rows(std::exchange(grad, {}), route, shape[0]);
      return of_own.defined() ? of_own + returned : returned;
    }
    const Tensor returned = exchange ? exchange->finish() : std::exchange(grad, {});
    Tensor total =
        of_own.defined() ? own_or_copy(of_own) : zeros(shape, returned.dtype(), returned.device());
    add_returned(total, route, returned);
    return total;
  }
};

RowFetch::RowFetch(const Tensor& x, const RowRoute& route) : own_(x) {
  if (stays_on_rank(route)) {
    fetched_ = take_rows(x, route.index);
  } else {
    exchange_.emplace(take_rows(x, route.index), route.send_counts);
  }
  if (!grad_enabled() || !x.requires_grad()) return;
  way_back_ = std::make_shared<WayBack>(WayBack{route, x.shape()});
  const std::vector<Tensor> both = record_outputs(
      "halo", {x, empty({0}, DType::Float32, x.device())},
      {{x}, [back = way_back_](const std::vector<Tensor>& grads) {
         return std::vector{grads[1].defined() ? back->added_to(grads[0]) : grads[0]};
       }});
  own_ = both[0];
  link_ = both[1];
}

const Tensor& RowFetch::finish() {
  if (exchange_) {
    fetched_ = exchange_->finish();
    exchange_.reset();
  }
  if (link_.defined()) {
    fetched_ = record("halo", fetched_,
                      {{std::exchange(link_, {}), [back = way_back_](const Tensor& grad) {
                          back->start(grad);
                          return empty({0}, DType::Float32, grad.device());
                        }}});
  }
  return fetched_;
}

Tensor return_rows(const Tensor& fetched, const RowRoute& route, int64_t count) {
  const Tensor total = zeros(with_rows(fetched.shape(), count), fetched.dtype(), fetched.device());
  add_returned(
      total, route,
      stays_on_rank(route) ? fetched : RowExchange(fetched, route.receive_counts).finish());
  return record(
      "halo", total,
      {{fetched, [route](const Tensor& grad) { return Tensor(RowFetch(grad, route).finish()); }}});
}

Tensor replace_rows(Tensor base, const Tensor& index, const Tensor& rows, bool is_constant) {
  const Tensor out = own_or_copy(base);
  put_rows(out, index, rows, /*adds=*/false);
  const auto of_base = [index, is_constant](const Tensor& grad) {
    if (is_constant) return grad;
    const Tensor none = zeros(with_rows(grad.shape(), index.numel()), grad.dtype(), grad.device());
    return replace_rows(grad, index, none, false);
  };
  return record("boundary", out,
                {{rows, [index](const Tensor& grad) { return gather(grad, index); }},
                 {std::move(base), of_base}});
}

}  // namespace gnn::detail
