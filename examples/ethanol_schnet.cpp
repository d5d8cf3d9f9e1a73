// An interatomic potential: SchNet learns the forces on ethanol from 500 frames of rMD17.
//
//     ethanol_schnet [FOLDER [SEED]]    by default $GNN_DATA_DIR/atoms/ethanol

#include <gnn/gnn.h>

#include <cstdio>

gnn::Batch read_frames(const std::filesystem::path& path, size_t most) {
  std::vector<gnn::XyzFrame> frames = gnn::read_xyz(path);
  if (frames.size() > most) frames.resize(most);
  return gnn::batch_of(frames, {"energy", "forces"}).to(gnn::default_device());
}

int main(int argc, char** argv) try {
  const char* root = std::getenv("GNN_DATA_DIR");
  const auto folder =
      argc > 1 ? argv[1] : std::filesystem::path(root ? root : ".") / "atoms/ethanol";
  gnn::manual_seed(argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 0);
  const gnn::Batch train = read_frames(folder / "train.xyz", 500);
  const gnn::Batch test = read_frames(folder / "test_MD.xyz", 1000);

  gnn::SchNet model(
      {.hidden_channels = 64, .num_interactions = 3, .num_gaussians = 25, .cutoff = 5});
  model.to(gnn::default_device());
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.002}), {.schedule = gnn::Schedule::cosine(50)});
  gnn::DataLoader loader(train, {.batch_size = 10, .shuffle = true});
  const auto steps = [&](const gnn::TakeStep& step) {
    for (const gnn::Batch& batch : loader) {
      step([&] {
        return gnn::mse_loss(model.forward(gnn::atoms_of(batch)).forces, batch.node("forces"));
      });
    }
  };
  trainer.fit({.epochs = 50, .batches = steps});

  // Forces say nothing of the energy's zero.
  model.eval();
  model.refit_offsets(gnn::atoms_of(train), train.graph("energy"));
  const gnn::PotentialResult result = model.forward(gnn::atoms_of(test));
  std::printf("test MAE: forces %.1f meV/Å, energy %.1f meV\n",
              1000 * gnn::l1_loss(result.forces, test.node("forces")).item(),
              1000 * gnn::l1_loss(result.energy, test.graph("energy")).item());
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
