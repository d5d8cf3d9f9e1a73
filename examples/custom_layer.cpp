// Writes GIN with edge features in ten lines, and times it beside the built-in GINEConv.
// Usage: custom_layer [NODES]

#include <gnn/gnn.h>

#include <algorithm>
#include <chrono>
#include <iostream>

struct MyGINE : gnn::MessagePassing {
  explicit MyGINE(const gnn::FeatureLayerPtr& network) : nn(adopt("nn", network)) {}

  gnn::Tensor forward(const gnn::Tensor& x, const gnn::EdgeIndex& edges,
                      const gnn::Tensor& edge_attr) const {
    const auto message = [&](const gnn::Edges& e) { return relu(e.source(x) + e.edge(edge_attr)); };
    return nn(x + propagate(edges, message));
  }

  gnn::FeatureLayer& nn;
};

// The median of five passes forward and backward, after one to warm up.
double milliseconds(gnn::Device device, const std::function<gnn::Tensor()>& forward) {
  std::vector<double> times;
  for (int pass = 0; pass < 6; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    gnn::sum(forward()).backward();
    gnn::synchronize(device);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::sort(times.begin() + 1, times.end());
  return times[3];
}

int main(int argc, char** argv) {
  const gnn::Device device = gnn::default_device();
  const int64_t nodes = argc > 1 ? std::stoll(argv[1]) : 169'343;  // arxiv-shaped by default
  const gnn::Data data =
      gnn::power_law_graph(
          {.nodes = nodes, .pairs = nodes * 1'166'243 / 169'343, .skew = 2.3, .features = 64})
          .to(device);
  const gnn::EdgeIndex& edges = data.edge_index;
  const gnn::Tensor x = gnn::Tensor(data.x).requires_grad_();
  const gnn::Tensor edge_attr = gnn::randn({edges.num_edges(), 64}, device);

  const auto network = gnn::mlp({64, 64, 64}, {.norm = {}});
  MyGINE mine(network);
  gnn::GINEConv built_in(network);
  mine.to(device);
  built_in.to(device);
  const auto run_mine = [&] { return mine.forward(x, edges, edge_attr); };

  std::cout << gnn::explain(run_mine) << "\n";
  std::cout << "Largest difference: "
            << gnn::amax(gnn::abs(run_mine() - built_in(x, edges, edge_attr))).item() << "\n";
  std::cout << "Ours: " << milliseconds(device, run_mine) << " ms\n";
  std::cout << "Built in: " << milliseconds(device, [&] { return built_in(x, edges, edge_attr); })
            << " ms\n";
  std::cout << "Its network alone: " << milliseconds(device, [&] { return mine.nn(x + x); })
            << " ms\n";
  const gnn::NoFusionGuard no_fusion;
  std::cout << "Gather and scatter: " << milliseconds(device, run_mine) << " ms\n";
}
