#include <gnn/ops/factories.h>

#include "io/internal/hdf5/file.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using detail::read_hdf5;
using detail::Texts;
using detail::write_hdf5;

TEST(Hdf5Texts, TakeAboutTheirOwnSize) {
  const Scratch scratch;
  for (const size_t longest : {0, 6, 1000, 2'000'000}) {
    Texts ids(100'000);
    for (size_t i = 1; i < ids.size(); ++i) ids[i] = std::to_string(i);
    ids[777] = std::string(longest, '\xC3');
    write_hdf5(scratch / "a.h5", {}, {{"ids", ids}});
    EXPECT_TRUE(std::get<Texts>(read_hdf5(scratch / "a.h5").at("ids")) == ids) << longest;
    EXPECT_LT(std::filesystem::file_size(scratch / "a.h5"), 750'000 + longest);
  }
  EXPECT_REFUSED(write_hdf5(scratch / "a.h5", {}, {{"ids", Texts{"a", std::string("b\0c", 3)}}}),
                 "zero byte", "ids");
}

// HDF5 leaks a little when it meets damage, so this stays out of the sanitized run.
TEST(SlowHdf5Checksums, RefuseDataThatWasOverwrittenWithZeros) {
  const Scratch scratch;
  Texts uneven(30'000, "id");
  uneven[0].resize(1000, 'x');
  const std::vector<detail::Dataset> datasets = {ones({30'000}), std::string(100'000, 'x'),
                                                 Texts(30'000, "id"), uneven};
  for (const detail::Dataset& dataset : datasets) {
    write_hdf5(scratch / "a.h5", {}, {{"data", dataset}});
    std::string bytes = bytes_of(scratch / "a.h5");
    // The headers take a block of 2 KB, and all that follows is the data and its checksum.
    std::fill(bytes.begin() + 2048, bytes.end(), '\0');
    EXPECT_REFUSED(read_hdf5(scratch.write("a.h5", bytes)), "is damaged", "at 'data'");
  }
}

}  // namespace
}  // namespace gnn::test
