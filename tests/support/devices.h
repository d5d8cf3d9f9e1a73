#pragma once

// One test body for every device and floating type. In gnn-emulated-tests the GPU is the emulated
// one; in gnn-tests it is a real one, and its cases are skipped where there is none.

#include "tests/support/checks.h"

namespace gnn::test {

struct Target {
  Device device;
  DType dtype;
};

class TargetTest : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  static Device device() { return GetParam().device; }
  static DType dtype() { return GetParam().dtype; }

  /// Of sums and losses: fp32, or float64.
  static DType wide() { return accumulator_of(dtype()); }

  /// In the type and on the device under test.
  static Tensor make(const Array& array) { return array.to_tensor(dtype(), device()); }
  static Tensor floats(const std::vector<double>& values) {
    return make(Array({std::ssize(values)}, values));
  }
  static Tensor random(const Shape& shape, Cases& cases, double low = -1, double high = 1) {
    return make(cases.array(shape, low, high));
  }
  static Tensor indices(const Indices& values) { return tensor(values).to(device()); }
};

std::vector<Target> targets(bool with_all_types);
/// As `--precision` takes it.
std::string precision_name(DType dtype);
std::string target_name(const ::testing::TestParamInfo<Target>& info);
void PrintTo(const Target& target, std::ostream* out);

/// Sets the thread count for a scope.
class Threads {
 public:
  explicit Threads(int count);
  ~Threads();

 private:
  int previous_;
};

}  // namespace gnn::test

// NOLINTBEGIN(bugprone-macro-parentheses): a class name takes none.
#define GNN_TARGET_SUITE(Suite, with_all_types)                                                \
  class Suite : public ::gnn::test::TargetTest {};                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::gnn::test::targets(with_all_types)), \
                           ::gnn::test::target_name)
// NOLINTEND(bugprone-macro-parentheses)

/// Declares a suite whose TEST_Ps run on each device in each floating type.
#define GNN_SUITE_ON_ALL_TARGETS(Suite) GNN_TARGET_SUITE(Suite, true)
/// The same, in fp32 alone.
#define GNN_SUITE_ON_ALL_DEVICES(Suite) GNN_TARGET_SUITE(Suite, false)
