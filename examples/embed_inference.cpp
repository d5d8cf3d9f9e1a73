// A host program that loads a model from PyG once, and serves a new graph on each call from several
// threads. It links gnn::core alone.
//
//     embed_inference [MODEL.json WEIGHTS]    without them, a GraphSAGE with random weights

#include <gnn/gnn.h>

#include <barrier>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

constexpr int kThreads = 4, kCalls = 25;
constexpr int64_t kMaxNodes = 400, kEdgesPerNode = 6;

// The host's own arrays.
struct Request {
  int64_t nodes;
  std::vector<float> features;  // [nodes, channels]
  std::vector<int32_t> edges;   // the sources, and then the targets
};

class Service {
 public:
  explicit Service(std::unique_ptr<gnn::models::BasicGNN> model) : model_(std::move(model)) {
    model_->eval();
  }

  // Any number of threads may call this at once.
  std::vector<float> serve(Request& request) const {
    const gnn::NoGradGuard no_grad;
    const auto x =
        gnn::from_blob(request.features.data(), {request.nodes, channels()}, gnn::DType::Float32);
    const auto ends =
        gnn::from_blob(request.edges.data(), {2, std::ssize(request.edges) / 2}, gnn::DType::Int32);
    return model_->forward(x, gnn::EdgeIndex(ends, request.nodes)).to_vector();
  }

  int64_t channels() const { return model_->options().in_channels; }

 private:
  std::unique_ptr<gnn::models::BasicGNN> model_;
};

Service load_service(int argc, char** argv) {
  if (argc != 3) {
    return Service(gnn::make_model(R"({"model": "GraphSAGE", "in_channels": 16,
        "hidden_channels": 64, "num_layers": 3, "out_channels": 4})"));
  }
  std::ostringstream json;
  json << std::ifstream(argv[1]).rdbuf();
  auto model = gnn::make_model(json.str());
  model->load_state_dict(gnn::read_state_dict(argv[2]));
  return Service(std::move(model));
}

Request random_request(int64_t nodes, int64_t channels, std::mt19937& random) {
  Request request{nodes, std::vector<float>(nodes * channels),
                  std::vector<int32_t>(2 * kEdgesPerNode * nodes)};
  for (float& feature : request.features) feature = std::normal_distribution<float>()(random);
  for (int32_t& end : request.edges) end = static_cast<int32_t>(random() % nodes);
  return request;
}

int main(int argc, char** argv) try {
  const Service service = load_service(argc, argv);
  std::mt19937 random(0);
  std::vector<Request> requests;
  std::vector<std::vector<float>> serial, parallel(kThreads * kCalls);
  gnn::set_num_threads(1);
  for (int call = 0; call < kThreads * kCalls; ++call) {
    requests.push_back(random_request(2 + random() % (kMaxNodes - 2), service.channels(), random));
    serial.push_back(service.serve(requests.back()));
  }

  Request largest = random_request(kMaxNodes, service.channels(), random);
  int64_t after_warm_up = 0;
  std::barrier warm(kThreads,
                    [&]() noexcept { after_warm_up = gnn::memory_stats().system_allocations; });
  const auto work = [&](int thread) {
    gnn::set_num_threads(1);  // the host's threads are the parallelism
    const gnn::PrivateCacheGuard cache;
    service.serve(largest);
    warm.arrive_and_wait();
    for (int call = thread; call < kThreads * kCalls; call += kThreads) {
      parallel[call] = service.serve(requests[call]);
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();

  std::printf("%d calls on %d threads %s the serial results\n", kThreads * kCalls, kThreads,
              parallel == serial ? "equal" : "DIFFER FROM");
  std::printf("allocations from the system after the warm-up: %ld\n",
              gnn::memory_stats().system_allocations - after_warm_up);
  return parallel == serial ? 0 : 1;
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
