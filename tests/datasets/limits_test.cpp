// Files past the limits of docs/limits.md are refused soon, and in little memory.

#include <fmt/core.h>
#include <gnn/datasets/graph_dataset.h>
#include <gnn/io/npy.h>
#include <gnn/io/state_dict.h>
#include <zlib.h>

#include "tests/support/caps.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

std::string little_endian(uint64_t value, size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

struct ZipMember {
  std::string name, bytes;
  /// What the zip says of it, if that is not the truth.
  std::optional<uint32_t> size = {}, stored_size = {};
};

/// With no compression. libzip would write no false size.
std::string zip_of(const std::vector<ZipMember>& members) {
  std::string body, directory;
  for (const auto& [name, bytes, size, stored_size] : members) {
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    const std::string facts =
        little_endian(20, 6) + little_endian(0, 4) + little_endian(checksum, 4) +
        little_endian(stored_size.value_or(bytes.size()), 4) +
        little_endian(size.value_or(bytes.size()), 4) + little_endian(name.size(), 4);
    directory += fmt::format("PK\1\2{}{}{}{}{}", little_endian(20, 2), facts, std::string(10, '\0'),
                             little_endian(body.size(), 4), name);
    body += fmt::format("PK\3\4{}{}{}", facts, name, bytes);
  }
  return body + directory + "PK\5\6" + little_endian(0, 4) + little_endian(members.size(), 2) +
         little_endian(members.size(), 2) + little_endian(directory.size(), 4) +
         little_endian(body.size(), 4) + little_endian(0, 2);
}

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  all.reserve(text.size() * count);
  for (size_t i = 0; i < count; ++i) all += text;
  return all;
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& bytes) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}}}", type, shape);
  return std::string(detail::kNpyMagic) + little_endian(1, 2) + little_endian(header.size(), 2) +
         header + bytes;
}

class SlowLimits : public ::testing::Test {
 protected:
  static constexpr uint64_t kMegabytes = 256;
  static constexpr double kSeconds = 5;

  /// `megabytes` of the text, over and over, in a thousandth of the room.
  std::string write_gzip(const std::string& name, const std::string& text, size_t megabytes) const {
    const std::string part = repeated(text, (1 << 20) / text.size());
    gzFile file = gzopen((scratch / name).c_str(), "wb");
    gzwrite(file, part.data(), part.size());
    gzclose(file);
    return scratch.write(name, repeated(bytes_of(scratch / name), megabytes));
  }

  static void expect_graph_refused(const std::string& path, const std::string& cause,
                                   const ReadOptions& options = {}) {
    const Caps caps(kMegabytes, kSeconds);
    EXPECT_REFUSED(read_dataset(path, options), cause);
  }

  void expect_weights_refused(const std::string& bytes, const std::string& cause,
                              uint64_t megabytes = kMegabytes) const {
    const std::string path = scratch.write("weights", bytes);
    const Caps caps(megabytes, kSeconds);
    EXPECT_REFUSED(read_state_dict(path), path, cause);
  }

  Scratch scratch;
};

TEST_F(SlowLimits, OfText) {
  expect_graph_refused(write_gzip("line.gz", "1", 2000), "line 1 is past the limit of 16777216");
  expect_graph_refused(write_gzip("fields.gz", "1,", 15), "past the limit of 1048576 fields");
  expect_graph_refused(
      scratch.write("quote", "a,b\n\"" + repeated(repeated("c", 1000) + '\n', 17000)),
      "line 2: a quote opens here and never closes");
  expect_graph_refused(scratch.write("id", "a," + repeated("b", 1025)), "limit of 1024 bytes");
}

TEST_F(SlowLimits, OfStatedSizes) {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
  expect_graph_refused(scratch.write("nodes.mtx", banner + "2000000000 2000000000 0\n"),
                       "implies 2000000000 nodes");
  expect_graph_refused(scratch.write("entries.mtx", banner + "2 2 2000000000\n1 2\n"), "cut off");
  expect_graph_refused(scratch.write("wide.mtx", banner + "16000000 16000000 0\n"),
                       "implies 100 features for each of 16000000 nodes",
                       {.nodes = scratch.write("wide.csv", "1" + repeated(",0", 100))});
  expect_graph_refused(scratch.write("shape.npy", npy_of("<i8", "(2, 1000000000)", "")), "cut off");
  expect_graph_refused(
      scratch.write("dims.npy", npy_of("|i1", '(' + repeated("1,", 99) + ')', "0")),
      "99 dimensions");
  expect_graph_refused(
      scratch.write("id.npy", npy_of("<i4", "(2, 1)", repeated(little_endian(1 << 30, 4), 2))),
      "implies 1073741825 nodes");
  const auto write_zip = [&](const std::vector<ZipMember>& members) {
    return scratch.write("data.zip", zip_of(members));
  };
  expect_graph_refused(write_zip({{"T_A.txt", ""}, {"T_graph_indicator.txt", "2000000000"}}),
                       "implies 2000000000");
  expect_graph_refused(write_zip({{"T_A.txt", "1,2"},
                                  {"T_graph_indicator.txt", "1\n1"},
                                  {"T_node_labels.txt", "0\n2000000000"}}),
                       "implies 2000000001 features");
  expect_graph_refused(write_zip({{"raw/num-node-list.csv", "2000000000"},
                                  {"raw/num-edge-list.csv", "0"},
                                  {"raw/edge.csv", ""}}),
                       "implies 2000000000 nodes");
}

TEST_F(SlowLimits, OfDecompression) {
  const std::string array = npy_of("<i8", "(2, 100000000)", "");
  expect_graph_refused(scratch.write("stated.npz", zip_of({{"edge_index.npy", array, 1U << 31}})),
                       "over the limit of 1032 times its compressed size");
  expect_graph_refused(scratch.write("overlap.npz", zip_of({{"a.npy", array, 200, 200},
                                                            {"b.npy", array, 200, 200}})),
                       "its members are larger than the file");
  // A gzip of 2 GB of comments, deflated again.
  expect_graph_refused(fixture("twice_compressed.zip"), "holds more than its size allows");
}

TEST_F(SlowLimits, OfAFolderWhoseLinksLeadBack) {
  scratch.write("loops/.keep", "");
  for (int i = 0; i < 100; ++i) {
    std::filesystem::create_directory_symlink(".", scratch / fmt::format("loops/{}", i));
  }
  expect_graph_refused(scratch / "loops", "limit of 200000 folders and links");
}

TEST_F(SlowLimits, OfSafetensors) {
  const auto with_header = [](const std::string& header) {
    return little_endian(header.size(), 8) + header;
  };
  expect_weights_refused(little_endian(uint64_t{1} << 40, 8) + "{}", "the limit is 33554432");
  expect_weights_refused(with_header("{\"a\":" + std::string(30'000'000, '[')), "16 levels");
  expect_weights_refused(with_header("{\"a\":[" + repeated("{},", 10'000'000)), "4194304 values");
  expect_weights_refused(
      with_header(R"({"a":{"dtype":"U8","shape":[4000000000],"data_offsets":[0,4000000000]}})"),
      "cut off");
}

TEST_F(SlowLimits, OfPickles) {
  const auto with_pickle = [](const std::string& opcodes) {
    return zip_of({{"w/data.pkl", "\x80\2" + opcodes + '.'}});
  };
  expect_weights_refused(with_pickle("B" + little_endian(UINT32_MAX, 4)), "cut off");
  expect_weights_refused(with_pickle("Nr" + little_endian(UINT32_MAX, 4)), "memo slot");
  expect_weights_refused(with_pickle("N" + std::string(1'000'000, '\x85')), "1000 levels");
  const std::string tensor = "ctorch._utils\n_rebuild_tensor_v2\n)R";
  // Each level is a pair of the one below.
  expect_weights_refused(with_pickle(tensor + repeated("q\1h\1\x86", 60)), "100000 tensors");
  expect_weights_refused(with_pickle("N" + repeated("q\1h\1\x86", 60)), "a tuple with no weights");
  const std::string wide = "(" + tensor + std::string(100'000, 'N') + 't';
  expect_weights_refused(with_pickle(wide + repeated("q\1h\1\x86", 16)), "1048576 steps");
  expect_weights_refused(with_pickle(tensor + std::string(600, '\x85')), "limit of 1024 bytes");
  for (const char opcode : {'(', 'N'}) {
    expect_weights_refused(with_pickle(std::string(9'000'000, opcode)), "8388608 objects");
  }
  expect_weights_refused(with_pickle(std::string(9'000'000, ']')), "8388608 objects", 1024);
  expect_weights_refused(bytes_of(fixture("expanded.pt")), "more than the limit of 64 times");
}

TEST_F(SlowLimits, AGraphThatDoesNotFitIsOutOfMemory) {
  const std::string path = write_gzip("edges.gz", "1,2\n", 100);
  {
    const Caps caps(16, kSeconds);
    EXPECT_THAT(io_testing::error_of<OutOfMemory>([&] { read_dataset(path); }),
                ::testing::ContainsRegex("edges.gz: .* its 0.1 MB hold; use a smaller file"));
  }
  EXPECT_EQ(read_dataset(scratch.write("small", "1,2\n")).data.num_edges(), 1);
}

TEST(Archives, WriteNothingWhateverTheirMembersAreNamed) {
  const Scratch scratch;
  const std::string path = scratch.write("a/b/tu.zip", zip_of({{"../T_A.txt", "1,2"},
                                                               {"../T_graph_indicator.txt", "1\n1"},
                                                               {scratch / "absolute", "x"}}));
  EXPECT_EQ(read_dataset(path).data.num_edges(), 1);
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(scratch / ""), {}), 3);
}

TEST(Archives, PutNoEscapeIntoAnError) {
  const Scratch scratch;
  const std::string path = scratch.write(
      "tu.zip",
      zip_of({{"\x1b[2J\xc3\xa9_A.txt", ""}, {"\x1b[2J\xc3\xa9_graph_indicator.txt", "x"}}));
  EXPECT_THAT(
      io_testing::error_of([&] { read_dataset(path); }),
      ::testing::AllOf(::testing::HasSubstr("[2J"), ::testing::Not(::testing::HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace gnn::test
