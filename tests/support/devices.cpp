#include "tests/support/devices.h"

#include <gnn/core/runtime.h>
#include <gnn/ops/random.h>

namespace gnn::test {
namespace {

std::string name_of(const Target& target) {
  return std::string(target.device.is_cuda() ? "cuda_" : "cpu_").append(to_string(target.dtype));
}

}  // namespace

void TargetTest::SetUp() {
  if (device().is_cuda() && cuda_device_count() == 0) GTEST_SKIP() << "there is no GPU";
  manual_seed(0);
}

std::vector<Target> targets(bool with_all_types) {
  std::vector<Target> all;
  for (const Device device : {Device::cpu(), Device::cuda()}) {
    for (const DType dtype : {DType::Float32, DType::Float16, DType::BFloat16, DType::Float64}) {
      if (with_all_types || dtype == DType::Float32) all.push_back({device, dtype});
    }
  }
  return all;
}

std::string precision_name(DType dtype) {
  return dtype == DType::BFloat16 ? "bf16" : "fp" + std::to_string(8 * size_of(dtype));
}

std::string target_name(const ::testing::TestParamInfo<Target>& info) {
  return name_of(info.param);
}
void PrintTo(const Target& target, std::ostream* out) { *out << name_of(target); }

Threads::Threads(int count) : previous_(num_threads()) { set_num_threads(count); }
Threads::~Threads() { set_num_threads(previous_); }

}  // namespace gnn::test
