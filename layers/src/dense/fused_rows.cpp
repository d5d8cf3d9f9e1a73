#include "layers/src/dense/fused_rows.h"

#include <gnn/layers/checks.h>

#include "gnn/internal/ops/random.h"
#include "layers/src/message/path.h"

namespace gnn::detail {
namespace {

Tensor evaluate_noted(const std::function<Message()>& build) {
  PathNote path;
  const MessageNode result = node_of(build());
  path.start();
  Tensor out = result.evaluate(result.dtype);
  if (path.is_read()) path.finish({result}, "for each row");
  return out;
}

}  // namespace

Message dropout_of_message(const Message& x, double p, bool training) {
  if (!training || p == 0) return x;
  const MessageNode node = node_of(x).for_graph();
  if (!node.can_grow()) return Message(dropout(Tensor(node.wrapped()), p));
  const expr::Value dropped = node.value * expr::drop_factors(next_drop_mask(p), node.width());
  return node.with(named(dropped, "dropout", {node.value})).wrapped();
}

Tensor forward_in_tiles(const FeatureLayer& layers, const Features& x, const Tensor& batch,
                        bool has_norm) {
  if (!fusion_enabled() || !x.defined() || x.is_sparse() || !is_floating(x.dtype()) ||
      x.shape().size() != 2 || layers.input_width() != x.shape()[1] || !layers.fuses_on_rows()) {
    return {};
  }
  // Plain products of some width are faster one by one, with their activations as epilogues.
  const auto is_wide = [](const Parameter& weight) {
    return element_count(weight.shape()) > 1 << 13;
  };
  if (!has_norm && std::ranges::any_of(layers.parameters(), is_wide)) return {};
  if (has_norm) require_batch("a norm", x, batch);
  MessageNode rows = MessageNode::leaf(Side::Entry, x);
  rows.has_node_type = true;
  return evaluate_noted([&] { return layers.forward_edges(rows.wrapped()); });
}

Tensor evaluate_rows(const Message& rows) {
  return evaluate_noted([&] { return rows; });
}

}  // namespace gnn::detail
