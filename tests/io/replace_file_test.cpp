#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using detail::write_file_atomically;
using std::filesystem::perms;

TEST(ReplacedFiles, KeepTheirMode) {
  const Scratch scratch;
  for (const int mode : {0600, 0664, 0400}) {
    const std::string path = scratch.write(std::to_string(mode), "old");
    std::filesystem::permissions(path, perms(mode));
    write_file_atomically(path, "new", [](const std::filesystem::path& partial) {
      EXPECT_EQ(std::filesystem::status(partial).permissions(), perms(0600));
    });
    EXPECT_EQ(std::filesystem::status(path).permissions(), perms(mode));
    EXPECT_EQ(bytes_of(path), "new");
  }
}

TEST(ReplacedFiles, AreReachedThroughLinksThatStay) {
  const Scratch scratch;
  scratch.write("runs/other", "");
  std::filesystem::create_symlink("runs/best", scratch / "latest");
  std::filesystem::create_symlink("7.h5", scratch / "runs/best");
  for (const char* text : {"the links lead nowhere yet", "now they do"}) {
    write_file_atomically(scratch / "latest", text);
    EXPECT_EQ(bytes_of(scratch / "runs/7.h5"), text);
    EXPECT_TRUE(std::filesystem::is_symlink(scratch / "latest"));
    EXPECT_TRUE(std::filesystem::is_symlink(scratch / "runs/best"));
  }
  std::filesystem::create_symlink("circle", scratch / "circle");
  EXPECT_REFUSED(write_file_atomically(scratch / "circle", ""), "circle", "symbolic links");
  EXPECT_REFUSED(write_file_atomically(scratch / "runs", ""), "runs", "directory");
}

TEST(ReplacedFiles, DoNotIncludePipes) {
  const Scratch scratch;
  const std::string pipe = scratch / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  ASSERT_GE(reader, 0);
  write_file_atomically(pipe, "rows");
  std::string received(4, ' ');
  EXPECT_EQ(read(reader, received.data(), received.size()), 4);
  close(reader);
  EXPECT_EQ(received, "rows");
  EXPECT_TRUE(std::filesystem::is_fifo(pipe));
}

}  // namespace
}  // namespace gnn::test
