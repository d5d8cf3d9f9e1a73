#include "io/internal/pickle.h"

#include "io/internal/file.h"
#include "io/internal/pickled_matrix.h"
#include "io/internal/pickled_numpy.h"
#include "tests/io/support.h"
#include "tests/support/paths.h"

namespace gnn::detail {
namespace {

using namespace std::string_literals;
using io_testing::error_of;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string fixture(const std::string& name) {
  return read_file(test::source_file("tests/io/fixtures/" + name + ".pickle"), kMaxPickleBytes);
}

std::string pickle_of(const std::string& opcodes) { return "\x80\x02" + opcodes + "."; }

std::string parse_error(const std::string& bytes) {
  return error_of([&] { const Pickle pickle(bytes, "the.file", numpy_globals()); });
}

PickledMatrix parse_matrix(const std::string& bytes) {
  return read_matrix(Pickle(bytes, "the.file", numpy_globals()).root());
}

std::string matrix_error(const std::string& bytes) {
  return error_of([&] { parse_matrix(bytes); });
}

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  return bytes.replace(bytes.find(from), from.size(), to);
}

TEST(Pickle, ReadsNumbersOfEveryWidth) {
  const std::string bytes = pickle_of(
      "(K\xffM\x34\x12J\xfe\xff\xff\xff\x8a\x00\x8a\x02\x00\x80I5000000000\n\x88"
      "G\xc0\x04\0\0\0\0\0\0Nt"s);
  const Pickle pickle(bytes, "the.file", {});
  std::vector<int64_t> integers(7);
  for (size_t i = 0; i < integers.size(); ++i) integers[i] = pickle.root()[i].integer();
  EXPECT_THAT(integers, ElementsAre(255, 0x1234, -2, 0, -32768, 5'000'000'000, 1));
  EXPECT_EQ(pickle.root()[7].real(), -2.5);
  EXPECT_EQ(pickle.root()[8].kind(), PickleKind::None);
}

TEST(Pickle, KeepsAnIntegerOfMoreThan64BitsButGivesNoValue) {
  const std::string bytes = pickle_of("\x8a\x09xxxxxxxxx");
  const Pickle pickle(bytes, "the.file", {});
  EXPECT_THAT(error_of([&] { pickle.root().integer(); }), HasSubstr("more than 64 bits"));
}

TEST(Pickle, TheLastOfEqualKeysWins) {
  const std::string bytes = pickle_of("}(U\x01kK\x01K\x09K\x09uX\x01\0\0\0kK\x02s"s);
  const Pickle pickle(bytes, "the.file", {});
  EXPECT_EQ(pickle.root().at("k").integer(), 2);
  EXPECT_EQ(error_of([&] { pickle.root().at("z"); }), "the.file: a dict lacks the key 'z'");
  EXPECT_EQ(error_of([&] { pickle.root().integer(); }),
            "the.file: expected an integer, found a dict");
}

TEST(Pickle, RefusesAnUnknownGlobalByName) {
  EXPECT_THAT(parse_error(pickle_of("cos\ngetcwd\n)R")),
              AllOf(StartsWith("the.file: "), HasSubstr("'os.getcwd'")));
  EXPECT_THAT(parse_error(pickle_of("\x8c\x05numpy\x8c\x04load\x93")), HasSubstr("'numpy.load'"));
  EXPECT_THAT(parse_error(pickle_of("cother\ndtype\n")), HasSubstr("'other.dtype'"));
  EXPECT_THAT(parse_error(pickle_of("c\x1b\n" + std::string(9999, 'n') + "\n")),
              AllOf(HasSubstr("'\\x1b.nnn"), ::testing::SizeIs(::testing::Lt(200))));
}

TEST(Pickle, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "cut off"},
      {"<html>", "not a pickle of protocol 2 to 5: it starts with '<html>'"},
      {"\x80\x06N.", "protocol 6"},
      {pickle_of("\x82\x01"), "opcode 0x82 at byte 2"},
      {pickle_of("\x8e\xff\xff\xff\xff\xff\xff\xff\xff"), "cut off"},
      {pickle_of("\x95\xff\xff\xff\xff\0\0\0\0N"s), "cut off"},
      {pickle_of("Nr\xff\xff\xff\xff"), "memo slot is out of range"},
      {pickle_of("Nq\x01h\x00"s), "never stored"},
      {pickle_of("\x8b\xff\xff\xff\x7fx"), "cut off"},
      {pickle_of("(o"), "has no class"},
      {pickle_of("I1x\n"), "integer is malformed"},
      {pickle_of("N(\x85"), "lacks its operands"},
      {pickle_of("t"), "never began"},
      {pickle_of("NN"), "unfinished"},
      {pickle_of("NNa"), "no list"},
      {pickle_of("]NNs"), "no dict"},
      {pickle_of("}(Nu"), "key has no value"},
      {pickle_of("N)R"), "no class or function"},
      {pickle_of("NNb"), "state of something"},
  };
  for (const auto& [bytes, problem] : cases) {
    EXPECT_THAT(parse_error(bytes), AllOf(StartsWith("the.file: "), HasSubstr(problem)));
  }
}

TEST(Pickle, DeepNestingAndCyclesNeedNoRecursion) {
  constexpr int kDepth = 500'000;
  const std::string nested = pickle_of("N" + std::string(kDepth, '\x85'));
  const Pickle deep(nested, "the.file", {});
  int depth = 0;
  for (PickleValue v = deep.root(); v.kind() == PickleKind::Tuple; v = v[0]) ++depth;
  EXPECT_EQ(depth, kDepth);

  const std::string holds_itself = pickle_of("]q\x01h\x01\x61");
  EXPECT_EQ(Pickle(holds_itself, "the.file", {}).root()[0][0][0].size(), 1);
}

TEST(PickledNumpy, ReadsEachKindOfElement) {
  const std::string bytes = fixture("assorted");
  const Pickle pickle(bytes, "the.file", numpy_globals());
  const PickleValue dict = pickle.root();
  EXPECT_THAT(read_numpy_array<float>(dict.at("bool")).values, ElementsAre(1, 0));
  EXPECT_THAT(read_numpy_array<int64_t>(dict.at("uint8")).values, ElementsAre(0, 200));
  EXPECT_THAT(read_numpy_array<int64_t>(dict.at("int64")).values,
              ElementsAre(-(int64_t{1} << 62) - 1, (int64_t{1} << 53) + 1));
  EXPECT_THAT(read_numpy_array<float>(dict.at("empty")).shape, ElementsAre(0, 3));
  EXPECT_EQ(read_integer(dict.at("scalar")), -70000);

  const auto refusal = [&](const char* key) {
    return error_of([&] { read_numpy_array<int64_t>(dict.at(key)); });
  };
  EXPECT_THAT(refusal("complex"), HasSubstr("NumPy type 'c8'"));
  EXPECT_THAT(refusal("objects"), HasSubstr("NumPy type 'O8'"));
  EXPECT_THAT(refusal("empty"), HasSubstr("expected integers"));
  EXPECT_THAT(error_of([&] { read_numpy_array<float>(dict.at("cube")); }),
              HasSubstr("3 dimensions"));
}

TEST(PickledMatrix, ChecksTheClaimedShapeAgainstTheContent) {
  const std::string shape = "K\x03K\x04\x86";
  const std::string dense = fixture("int32_python2");
  const std::string csr = fixture("csr_matrix_python2");
  EXPECT_THAT(matrix_error(replaced(dense, shape, "M\xff\xffM\xff\xff\x86")),
              HasSubstr("needs 17179344900 bytes and has 48"));
  EXPECT_THAT(matrix_error(replaced(dense, shape, "I4611686018427387907\nK\x04\x86")),
              HasSubstr("claims a dimension of 4611686018427387907"));
  EXPECT_THAT(matrix_error(replaced(csr, shape, "J\xff\xff\xff\x7fK\x04\x86")),
              HasSubstr("2147483647 rows has 4 row offsets"));
  EXPECT_THAT(matrix_error(replaced(csr, shape, "K\x03K\x03\x86")),
              HasSubstr("column 3 lies outside"));
  EXPECT_THAT(matrix_error(pickle_of("]")), HasSubstr("NumPy array, found a list"));
}

class SavedMatrix : public ::testing::TestWithParam<const char*> {};

TEST_P(SavedMatrix, ReadsTheSame) {
  const PickledMatrix matrix = parse_matrix(fixture(GetParam()));
  EXPECT_EQ(matrix.num_rows, 3);
  EXPECT_EQ(matrix.num_columns, 4);
  EXPECT_THAT(matrix.row_starts, ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(matrix.columns, ElementsAre(1, 3, 0, 2));
  EXPECT_THAT(matrix.values, ElementsAre(1, -2, 3, 120));
}

TEST_P(SavedMatrix, IsRefusedWhereverItIsCutOff) {
  const std::string bytes = fixture(GetParam());
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(matrix_error(bytes.substr(0, size)), StartsWith("the.file: is cut off")) << size;
  }
}

TEST_P(SavedMatrix, IsRefusedOrValidAfterCorruption) {
  const std::string bytes = fixture(GetParam());
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    try {
      const PickledMatrix matrix = parse_matrix(io_testing::corrupted(bytes, random));
      ASSERT_EQ(std::ssize(matrix.row_starts), matrix.num_rows + 1);
      for (int64_t row = 0; row < matrix.num_rows; ++row) {
        for (int64_t i = matrix.row_starts[row]; i != matrix.row_starts[row + 1]; ++i) {
          ASSERT_LT(i, std::ssize(matrix.values));
          ASSERT_TRUE(matrix.columns.at(i) >= 0 && matrix.columns.at(i) < matrix.num_columns);
        }
      }
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), StartsWith("the.file: ")) << "trial " << trial;
    }
  }
}

// A name ends with the pickle's protocol.
INSTANTIATE_TEST_SUITE_P(Pickle, SavedMatrix,
                         ::testing::Values("csr_matrix_python2", "csr_matrix_2", "csr_matrix_4",
                                           "csr_array_3", "csr_array_5", "int32_python2", "int8_4",
                                           "big_endian_fortran_2", "big_endian_fortran_5",
                                           "numpy_matrix_5"),
                         [](const auto& test) { return std::string(test.param); });

TEST(File, IsReplacedWholeAndLeavesNothingBeside) {
  const io_testing::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "new" / "file";
  write_file_atomically(path, "first");
  write_file_atomically(path, "a\0b"s);
  EXPECT_EQ(read_file(path, 3), "a\0b"s);
  EXPECT_THAT(error_of([&] { write_file_atomically(path.parent_path(), "x"); }),
              HasSubstr("/new: cannot be written"));
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(folder.path()), {}), 2);

  EXPECT_THAT(error_of([&] { read_file(path, 2); }), HasSubstr("3 bytes, and the limit is 2"));
  EXPECT_THAT(error_of([&] { read_file(path.parent_path(), 9); }), HasSubstr("cannot be read"));
}

}  // namespace
}  // namespace gnn::detail
