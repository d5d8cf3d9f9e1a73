#include <gnn/datasets/graph_dataset.h>

#include "io/internal/archive.h"
#include "tests/support/caps.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

/// The graph files of scripts/limit_fixtures.py. Those that name another file name plain.h5.
class SlowHdf5Limits : public ::testing::Test {
 protected:
  void SetUp() override {
    const detail::Archive archive(fixture("hdf5_limits.zip"));
    for (const std::string& name : archive.names()) {
      const detail::InputPtr input = archive.open(name);
      scratch.write(name, input->read(input->bytes_left()));
    }
  }

  void expect_refused(const std::string& name, const std::string& cause) const {
    const Caps caps(512, 5);
    EXPECT_REFUSED(read_dataset(scratch / name), name, cause);
  }

  Scratch scratch;
};

TEST_F(SlowHdf5Limits, LeaveRoomForWhatH5pyUsuallyWrites) {
  const GraphDataset dataset = read_dataset(scratch / "plain.h5");
  EXPECT_TRUE(has_values(dataset.data.x, {1, 2}));
  EXPECT_THAT(dataset.node_ids, ::testing::ElementsAre("a", "b"));
}

TEST_F(SlowHdf5Limits, KeepOtherFilesClosed) {
  expect_refused("external_link.h5", "links are not followed");
  expect_refused("external_data.h5", "its data lies in another file");
  expect_refused("virtual.h5", "its data lies in another file");
  expect_refused("plugin.h5", "the filter 32000, and plugins are not loaded");
}

TEST_F(SlowHdf5Limits, BoundSizeAndNesting) {
  expect_refused("large_shape.h5", "more data than the file can hold");
  expect_refused("large_chunk.h5", "more data than the file can hold");
  expect_refused("shared_text.h5", "more data than the file can hold");
  expect_refused("twice_deflated.h5", "one filter twice");
  expect_refused("deep.h5", "nest too deeply");
  expect_refused("long_path.h5", "limit of 4096 bytes");
}

}  // namespace
}  // namespace gnn::test
