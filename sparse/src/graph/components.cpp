#include <gnn/sparse/components.h>

#include <numeric>

namespace gnn {
namespace {

using NodeList = std::vector<int64_t>;

/// For each node, one node that stands for its component. By union-find.
NodeList weak_roots(const NodeList& from, const NodeList& to, int64_t nodes) {
  NodeList parent(nodes);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int64_t node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (size_t edge = 0; edge < from.size(); ++edge) {
    const int64_t a = root(from[edge]), b = root(to[edge]);
    parent[std::max(a, b)] = std::min(a, b);
  }
  for (int64_t node = 0; node < nodes; ++node) parent[node] = parent[parent[node]];
  return parent;
}

/// Depth-first searches that share what they have seen. A path may be too long for recursion.
struct DepthFirst {
  DepthFirst(const NodeList& from, const NodeList& to, int64_t nodes)
      : next(nodes), roots(nodes, -1) {
    for (size_t edge = 0; edge < from.size(); ++edge) next[from[edge]].push_back(to[edge]);
  }

  void search(int64_t root) {
    if (roots[root] >= 0) return;
    roots[root] = root;
    for (NodeList path = {root}; !path.empty();) {
      NodeList& left = next[path.back()];
      while (!left.empty() && roots[left.back()] >= 0) left.pop_back();
      if (left.empty()) {
        finished.push_back(path.back());
        path.pop_back();
      } else {
        roots[left.back()] = root;
        path.push_back(left.back());
      }
    }
  }

  std::vector<NodeList> next;
  NodeList roots, finished;
};

/// By Kosaraju's two passes.
NodeList strong_roots(const NodeList& from, const NodeList& to, int64_t nodes) {
  DepthFirst forward(from, to, nodes), backward(to, from, nodes);
  for (int64_t node = 0; node < nodes; ++node) forward.search(node);
  for (int64_t i = nodes; i-- > 0;) backward.search(forward.finished[i]);
  return backward.roots;
}

}  // namespace

Tensor connected_components(const EdgeIndex& edges, Connection connection) {
  const auto find_roots = connection == Connection::Weak ? weak_roots : strong_roots;
  NodeList labels = find_roots(edges.source().to_vector<int64_t>(),
                               edges.target().to_vector<int64_t>(), edges.num_nodes());
  NodeList numbers(labels.size(), -1);
  int64_t count = 0;
  for (int64_t& label : labels) {
    if (numbers[label] < 0) numbers[label] = count++;
    label = numbers[label];
  }
  return tensor(labels).to(edges.device());
}

}  // namespace gnn
