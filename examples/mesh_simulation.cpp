// Learns how a sheet of springs swings under gravity, from simulations that it runs itself. It then
// rolls the model out from a new start, and draws the truth beside the prediction.
//
//     mesh_simulation [OUT.svg] [TRAINING_STEPS]

#include <gnn/gnn.h>

#include <cmath>
#include <cstdio>
#include <fstream>

constexpr int64_t kColumns = 6, kRows = 4, kPoints = kColumns * kRows;
constexpr int64_t kWidth = 32, kFrames = 120, kSheets = 48, kBatch = 16;
constexpr double kTimeStep = 0.05, kStiffness = 40, kDamping = 0.3;

struct State {
  gnn::Tensor pos, velocity;
};

/// Some sheets side by side, as one graph. Each hangs from its top row.
struct Sheets {
  Sheets(int64_t count, gnn::Device device) {
    const gnn::Tensor points = gnn::arange(count * kPoints, device);
    const gnn::Tensor row = gnn::floor_divide(gnn::remainder(points, kPoints), kColumns);
    rest = gnn::stack({gnn::remainder(points, kColumns), -row}, 1).to(gnn::DType::Float32);
    is_free = (row > 0).to(gnn::DType::Float32).unsqueeze(1);
    springs = gnn::radius_graph(rest, 1.5, {.batch = gnn::floor_divide(points, kPoints)});
    rest_lengths = gnn::linalg::vector_norm(rest[springs.source()] - rest[springs.target()], 2, 1);
  }

  /// At rest, and pushed to one side.
  State start() const {
    const gnn::Device device = rest.device();
    const gnn::Tensor push =
        gnn::repeat_interleave(gnn::randn({rest.size(0) / kPoints, 2}, device), kPoints, 0);
    return {rest,
            is_free * (0.4 * push * rest.slice(1, 1, 2) + 0.2 * gnn::randn(rest.shape(), device))};
  }

  gnn::Tensor true_acceleration(const State& now) const {
    const gnn::Tensor pull = gnn::MessagePassing().propagate(springs, [&](const gnn::Edges& e) {
      const gnn::Message step = e.source(now.pos) - e.target(now.pos);
      return kStiffness * step * (1 - e.edge(rest_lengths) / vector_norm(step));
    });
    return is_free * (pull - kDamping * now.velocity + gnn::tensor({0.0, -2.0}).to(rest.device()));
  }

  State advanced(const State& now, const gnn::Tensor& acceleration) const {
    const gnn::Tensor velocity = now.velocity + kTimeStep * acceleration;
    return {now.pos + kTimeStep * velocity, velocity};
  }

  gnn::Tensor rest, is_free, rest_lengths;
  gnn::EdgeIndex springs;
};

std::shared_ptr<gnn::MLP> network(int64_t inputs, int64_t outputs = kWidth) {
  return gnn::mlp({inputs, kWidth, outputs}, {.act = "silu", .norm = {}});
}

/// Encodes, processes and decodes, as MeshGraphNets does. It sees only differences of positions.
struct Simulator : gnn::MessagePassing {
  gnn::MLP& node_encoder = adopt("node_encoder", network(2));
  gnn::MLP& edge_encoder = adopt("edge_encoder", network(3));
  gnn::InteractionNetwork& processor = add<gnn::InteractionNetwork>(
      "processor", network(3 * kWidth), network(2 * kWidth), {.residual = true});
  gnn::MLP& decoder = adopt("decoder", network(kWidth, 2));

  gnn::Tensor forward(const Sheets& sheets, const State& now) const {
    const gnn::Tensor edge_attr = edge_update(sheets.springs, [&](const gnn::Edges& e) {
      const gnn::Message step = e.source(now.pos) - e.target(now.pos), length = vector_norm(step);
      return edge_encoder(
          gnn::concat({step / length, 10 * (length - e.edge(sheets.rest_lengths))}));
    });
    return sheets.is_free *
           decoder(processor(node_encoder(now.velocity), sheets.springs, edge_attr).x);
  }
};

void train(Simulator& model, int64_t steps, gnn::Device device) {
  const Sheets all(kSheets, device), batch(kBatch, device);
  std::vector<gnn::Tensor> frames;
  State now = all.start();
  for (int64_t frame = 0; frame < kFrames; ++frame) {
    const gnn::Tensor acceleration = all.true_acceleration(now);
    frames.push_back(
        gnn::cat({now.pos, now.velocity, acceleration}, 1).reshape({kSheets, kPoints, 6}));
    now = all.advanced(now, acceleration);
  }
  const gnn::Tensor examples = gnn::cat(frames);

  gnn::Trainer trainer(model, gnn::Adam());
  for (int64_t step = 0; step < steps; ++step) {
    trainer.optimizer().set_lr(0.01 * (1 - static_cast<double>(step) / static_cast<double>(steps)));
    const gnn::Tensor chosen = examples[gnn::randint(examples.size(0), {kBatch}, device)];
    const std::vector<gnn::Tensor> parts = gnn::split(chosen.reshape({-1, 6}), 2, 1);
    const gnn::Tensor loss = trainer.step([&] {
      return gnn::mse_loss(model.forward(batch, {parts[0], parts[1]}), parts[2]);
    });
    if (step % 500 == 0) std::printf("step %4d  loss %.5f\n", static_cast<int>(step), loss.item());
  }
}

void draw(std::ostream& svg, const gnn::Tensor& pos, const gnn::EdgeIndex& springs, int64_t left,
          int64_t top, const char* color) {
  const std::vector<float> ends =
      (20 * gnn::cat({pos[springs.source()], pos[springs.target()]}, 1)).to_vector();
  svg << "<path transform='translate(" << left << ' ' << top << ") scale(1 -1)' stroke='" << color
      << "' d='";
  for (size_t i = 0; i < ends.size(); i += 4)
    svg << 'M' << ends[i] << ' ' << ends[i + 1] << 'L' << ends[i + 2] << ' ' << ends[i + 3];
  svg << "'/>\n";
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "mesh_simulation.svg";
  std::ofstream svg(path);
  if (!svg) throw gnn::Error("cannot write " + path);
  const gnn::Device device = gnn::default_device();
  Simulator model;
  model.to(device);
  train(model, argc > 2 ? std::stol(argv[2]) : 3000, device);

  const gnn::NoGradGuard no_grad;
  const Sheets sheet(1, device);
  State truth = sheet.start(), predicted = truth;
  double error = 0, motion = 0;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='1080' height='280' "
         "font-family='sans-serif'>\n"
         "<rect width='100%' height='100%' fill='white'/>\n"
         "<text x='10' y='20'>Truth</text><text x='10' y='160'>Prediction</text>\n";
  for (int64_t frame = 0; frame < kFrames; ++frame) {
    truth = sheet.advanced(truth, sheet.true_acceleration(truth));
    predicted = sheet.advanced(predicted, model.forward(sheet, predicted));
    error += gnn::mse_loss(predicted.pos, truth.pos).item();
    motion += gnn::mse_loss(sheet.rest, truth.pos).item();
    if (frame % 20 != 7) continue;
    draw(svg, truth.pos, sheet.springs, 40 + frame / 20 * 180, 35, "#333");
    draw(svg, predicted.pos, sheet.springs, 40 + frame / 20 * 180, 175, "#1f6feb");
  }
  if (!(svg << "</svg>\n" << std::flush)) throw gnn::Error("cannot write " + path);
  std::printf("rollout error %.3f of the motion; wrote %s\n", std::sqrt(error / motion),
              path.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
