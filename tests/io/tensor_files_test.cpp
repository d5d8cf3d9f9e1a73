#include <dlpack/dlpack.h>
#include <gnn/io/dlpack.h>
#include <gnn/io/state_dict.h>
#include <gnn/models/make_model.h>

#include <numeric>

#include "io/internal/archive.h"
#include "io/internal/npy.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& elements) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

std::string safetensors(const std::string& header, size_t data_bytes) {
  return static_cast<char>(header.size()) + std::string(7, 0) + header + std::string(data_bytes, 0);
}

TEST(Npy, ReadsEveryTypeAndOrderThatNumpyWrites) {
  std::vector<double> expected(24);
  std::iota(expected.begin(), expected.end(), 0);
  const detail::Archive archive(fixture("numbers.npz"));
  EXPECT_EQ(archive.names().size(), 44);
  for (const std::string& name : archive.names()) {
    const Tensor values = detail::read_npy(*archive.open(name));
    EXPECT_EQ(values.shape(), (Shape{2, 3, 4})) << name;
    EXPECT_EQ(values.is_floating(), name[0] == 'f') << name;
    EXPECT_TRUE(has_values(values, expected)) << name;
    EXPECT_TRUE(has_values(detail::read_npy(*archive.open(name), DType::Int64), expected)) << name;
  }
}

TEST(Npy, ChecksSizesBeforeItAllocates) {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) {
    return read_npy(scratch.write("a.npy", bytes));
  };
  EXPECT_TRUE(has_values(read(npy("|i1", "(2L,)", "\xff\2")), {-1, 2}));
  EXPECT_REFUSED(read(npy("<f4", "(1000000000000,)", "abcd")), "a.npy", "cut off");
  EXPECT_REFUSED(read(npy("<f4", "(0, 4611686018427387904, 8)", "")), "claims the shape");
  EXPECT_REFUSED(read(npy("<f4", "(-1,)", "")), "claims the shape");
  EXPECT_REFUSED(read(npy("<f4", "(1,)", "abcde")), "goes on");
  EXPECT_REFUSED(read(npy("|O", "(1,)", "")), "pickled");
  EXPECT_REFUSED(read(npy("<c8", "(1,)", "")), "<c8");
  EXPECT_REFUSED(read(npy("<u8", "(1,)", std::string(8, '\xff'))), "2^63");
  EXPECT_REFUSED(read("0 1\n"), "not a NumPy array");
  EXPECT_GT(scratch.count_refusals("a.npy", npy("<i2", "(2, 1)", "abcd"),
                                   [](const auto& path) { read_npy(path); }),
            100);
}

TEST(StateDicts, ComeFromPyTorchWithTheirViewsAndTypes) {
  for (const char* file : {"views.pt", "views.safetensors"}) {
    const StateDict entries = read_state_dict(fixture(file));
    std::map<std::string, Tensor> state(entries.begin(), entries.end());
    EXPECT_EQ(state.size(), 11);
    EXPECT_TRUE(has_values(state["transposed"], {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}));
    EXPECT_TRUE(has_values(state["corner"], {5, 7, 9, 11}));
    EXPECT_TRUE(has_values(state["repeated"], {11, 11}));
    EXPECT_TRUE(has_same_bits(state["half"], state["base"][0].to(DType::Float16)));
    EXPECT_TRUE(has_same_bits(state["brain"], state["base"][1].to(DType::BFloat16)));
    EXPECT_TRUE(has_values(state["double"], {8, 9, 10, 11}));
    EXPECT_EQ(state["count"].item<int64_t>(), int64_t{1} << 40);
    EXPECT_TRUE(has_same_bits(state["flags"], tensor({false, false, true, true})));
    EXPECT_EQ(state["none"].shape(), (Shape{0, 3}));
    EXPECT_TRUE(has_values(state["parameter"], {-1, -2, -3}));
  }
  EXPECT_EQ(read_state_dict(fixture("training_run.pt")).at(1).first, "bias");
}

TEST(StateDicts, NameSharedWeightsTwiceAsPygDoes) {
  const auto model = make_model(bytes_of(fixture("GAT.json")));
  const StateDict saved = read_state_dict(fixture("GAT.pt"));
  const StateDict own = model->state_dict();
  using Entry = StateDict::value_type;
  EXPECT_TRUE(std::ranges::is_permutation(own, saved, {}, &Entry::first, &Entry::first));
  std::map<std::string, Tensor> state(saved.begin(), saved.end());
  state["convs.0.lin_r.bias"] = state["convs.0.bias"];
  EXPECT_REFUSED(model->load_state_dict({state.begin(), state.end()}),
                 "'convs.0.lin_r.bias' differs");
}

TEST(StateDicts, SayHowToSaveWhatCannotBeRead) {
  EXPECT_REFUSED(read_state_dict(source_file("tests/io/fixtures/assorted.pickle")),
                 "not from torch.save", "torch.save(model.state_dict(), ");
  EXPECT_REFUSED(read_state_dict(fixture("expanded.pt")), "limit");
  EXPECT_REFUSED(read_state_dict(fixture("graph.npz")), "data.pkl");
  EXPECT_REFUSED(read_state_dict(fixture("GCN.json")), "neither");
}

TEST(StateDicts, RefuseDamage) {
  const Scratch scratch;
  const auto read = [&](const char* shape, const char* offsets, size_t bytes) {
    const std::string header =
        fmt::format(R"({{"w":{{"dtype":"F32","shape":{},"data_offsets":{}}}}})", shape, offsets);
    return read_state_dict(scratch.write("w", safetensors(header, bytes)));
  };
  EXPECT_EQ(read("[2]", "[0,8]", 8).size(), 1);
  EXPECT_REFUSED(read("[2]", "[4,12]", 12), "'w'", "from 0 to 8");
  EXPECT_REFUSED(read("[1000000000000]", "[0,4000000000000]", 8), "cut off");
  EXPECT_REFUSED(read("[-2]", "[0,8]", 8), "no list of sizes");
  EXPECT_REFUSED(read("[2", "[0,8]", 8), "damaged header");
  for (const char* file : {"views.pt", "views.safetensors", "checkpoints/small_legacy_2.pt"}) {
    const auto read_weights = [](const std::filesystem::path& path) {
      return read_state_dict(path);
    };
    EXPECT_GT(scratch.count_refusals("w", bytes_of(fixture(file)), read_weights), 50) << file;
  }
}

GNN_SUITE_ON_ALL_TARGETS(TensorFiles);

TEST_P(TensorFiles, ComeBackAsTheyWere) {
  const Scratch scratch;
  Cases cases(1);
  const StateDict state = {{"view", random({3, 5}, cases).t()},
                           {"flag", tensor({true}).to(device())},
                           {"index", indices({int64_t{1} << 40}).reshape({})},
                           {"none", random({0, 2}, cases)}};
  write_safetensors(scratch / "w", state);
  const StateDict entries = read_state_dict(scratch / "w", wide());
  const std::map<std::string, Tensor> loaded(entries.begin(), entries.end());
  for (const auto& [name, value] : state) {
    EXPECT_TRUE(has_same_bits(loaded.at(name), value)) << name;
    write_npy(scratch / "a.npy", value);
    EXPECT_TRUE(has_same_bits(read_npy(scratch / "a.npy", value.dtype()), value)) << name;
  }
  EXPECT_REFUSED(write_safetensors(scratch / "w", {state[0], state[0]}), "twice");
}

TEST_P(TensorFiles, AreSharedThroughDlpack) {
  Tensor original = floats({1, 2, 3, 4, 5, 6}).reshape({2, 3});
  DLManagedTensor* managed = to_dlpack(original.t().slice(0, 1, 3));
  const DLTensor& seen = managed->dl_tensor;
  EXPECT_EQ(seen.device.device_type, device().is_cuda() ? kDLCUDA : kDLCPU);
  EXPECT_EQ(seen.dtype.code, dtype() == DType::BFloat16 ? kDLBfloat : kDLFloat);
  EXPECT_EQ(seen.dtype.bits, 8 * size_of(dtype()));
  EXPECT_EQ(Shape(seen.strides, seen.strides + seen.ndim), (Shape{1, 3}));
  const Tensor view = from_dlpack(managed);
  original[0].fill_(9);
  original = {};
  EXPECT_TRUE(has_values(view, {9, 5, 9, 6}));

  const EdgeIndex edges(indices({0, 1}).reshape({2, 1}), 2);
  from_dlpack(to_dlpack(edges.target())).fill_(7);
  EXPECT_TRUE(has_values(edges.target(), {1}));
}

TEST(Dlpack, CallsTheDeleterOnceAndOnlyAfterSuccess) {
  int32_t values[] = {7, 8, 9};
  int64_t size = 2;
  int deletions = 0;
  DLManagedTensor managed = {
      {values, {kDLCPU, 0}, 1, {kDLUInt, 32, 1}, &size, nullptr, 4},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  EXPECT_REFUSED(from_dlpack(&managed), "convert it first");
  managed.dl_tensor.dtype.code = kDLInt;
  Tensor last = from_dlpack(&managed)[1];
  EXPECT_EQ(last.data<int32_t>(), &values[2]);
  EXPECT_EQ(deletions, 0);
  last = {};
  EXPECT_EQ(deletions, 1);
}

}  // namespace
}  // namespace gnn::test
