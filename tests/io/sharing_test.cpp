// What crosses into other libraries: DLPack's versioned struct, and exceptions in their callbacks.

#include <gnn/io/dlpack.h>

#include <array>
#include <cstdlib>

#include "io/src/callback_error.h"
#include "io/src/dlpack_versioned.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(VersionedDlpacks);

TEST_P(VersionedDlpacks, ShareElementsUnlessTheyAreReadOnly) {
  using detail::VersionedDlpack;
  // As in the dlpack.h of version 1.
  static_assert(offsetof(VersionedDlpack, deleter) == 16 &&
                offsetof(VersionedDlpack, flags) == 24 &&
                offsetof(VersionedDlpack, dl_tensor) == 32);
  const Tensor original = floats({1, 2, 3});
  from_dlpack(to_dlpack_versioned(original.slice(0, 1, 2))).fill_(7);
  EXPECT_TRUE(has_values(original, {1, 7, 3}));

  DLManagedTensorVersioned* managed = to_dlpack_versioned(original);
  auto& fields = *reinterpret_cast<VersionedDlpack*>(managed);
  EXPECT_EQ(fields.major, 1);
  EXPECT_EQ(fields.flags, 0);
  fields.major = 2;
  EXPECT_REFUSED(from_dlpack(managed), "DLPack 2.0");
  fields.major = 1;
  fields.flags = VersionedDlpack::kReadOnly;
  Tensor copy = from_dlpack(managed);
  EXPECT_TRUE(has_values(copy, {1, 7, 3}));
  copy.fill_(0);
  EXPECT_TRUE(has_values(original, {1, 7, 3}));
}

TEST(CallbackErrors, LetTheLibraryReturnAndAreThenThrown) {
  struct Seen {
    detail::CallbackError error;
    int bodies = 0, calls = 0;
  } seen;
  const auto run_out_of_memory = [](const void*, const void*, void* data) {
    Seen& so_far = *static_cast<Seen*>(data);
    ++so_far.calls;
    so_far.error.run([&] {
      if (++so_far.bodies == 2) throw std::bad_alloc();
    });
    return 0;
  };
  std::array<int, 8> values = {};
  qsort_r(values.data(), values.size(), sizeof(int), run_out_of_memory, &seen);
  EXPECT_EQ(seen.bodies, 2);
  EXPECT_GE(seen.calls, 7);
  EXPECT_THROW(seen.error.rethrow(), std::bad_alloc);
}

}  // namespace
}  // namespace gnn::test
