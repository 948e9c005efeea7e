#include "files/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "../library/support.hpp"
#include "files/scratch.hpp"
#include "support/sums.hpp"
#include "support/threads.hpp"

namespace spillpoint::tests {
namespace {

namespace fs = std::filesystem;

TEST(Sizes, AreBytesOrPowersOf1024) {
  const std::vector<std::pair<std::string, std::uint64_t>> sizes = {{"1", 1},
                                                                    {"700b", 700},
                                                                    {"2k", 2048},
                                                                    {"512M", 512 << 20},
                                                                    {"512 mb", 512 << 20},
                                                                    {"1.5GiB", 3ULL << 29},
                                                                    {".5g", 1 << 29},
                                                                    {"3T", 3ULL << 40}};
  for (const auto& [text, bytes] : sizes) EXPECT_EQ(files::parse_size(text), bytes) << text;
  for (const char* text : {"", "G", "0", "0.5", "-1G", "1,5G", "1e3", "1GG", "1Gi", "1ib", "1Gibb",
                           "inf", "nan", "9999999T"})
    EXPECT_EQ(files::parse_size(text), std::nullopt) << text;
}

class Machine : public testing::Test {
 protected:
  Machine() { write("proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   50 kB\n"); }
  ~Machine() override { fs::remove_all(root); }

  void write(const std::string& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }

  fs::path root = fs::temp_directory_path() / ("spillpoint-machine-" + std::to_string(getpid()));
};

TEST_F(Machine, WithNoContainerHasWhatTheKernelSays) {
  EXPECT_EQ(files::available_bytes(root), 50 * 1024);
}

TEST_F(Machine, TakesTheTightestGroupAboveTheProcess) {
  write("proc/self/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/memory.max", "max\n");
  write("sys/fs/cgroup/pod/memory.max", "9000\n");
  write("sys/fs/cgroup/pod/memory.current", "5000\n");
  write("sys/fs/cgroup/pod/memory.stat", "anon 2000\ninactive_file 1000\nactive_file 2000\n");
  EXPECT_EQ(files::available_bytes(root), 7000);
}

TEST_F(Machine, StaysBelowWhereAGroupIsThrottled) {
  write("proc/self/cgroup", "0::/job\n");
  write("sys/fs/cgroup/job/memory.max", "9000\n");
  write("sys/fs/cgroup/job/memory.high", "6000\n");
  EXPECT_EQ(files::available_bytes(root), 6000);
}

TEST_F(Machine, HasAsManyCoresAsItsQuotaAmountsTo) {
  write("proc/self/cgroup", "0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_GT(cores_by_quota(root), 1000);
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cores_by_quota(root), 3);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores_by_quota(root), 1);
}

TEST_F(Machine, FindsAnOlderContainersOwnGroupAtTheRoot) {
  write("proc/self/cgroup", "5:cpu:/memory\n4:blkio,memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
  write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(files::available_bytes(root), 5500);
}

TEST_F(Machine, ScratchPassesFromMemoryToAFileWithNoName) {
  files::Scratch scratch(root / "proc", 4);
  scratch.write(0, std::string("abc"));
  scratch.write(3, std::string("defg"));
  std::string first(3, '?');
  std::string second(6, '?');
  scratch.read(0, first);
  scratch.read(3, second);
  EXPECT_EQ(first + second, std::string("abcdefg\0\0", 9));
  EXPECT_EQ(std::distance(fs::directory_iterator(root / "proc"), {}), 1);
}

TEST(Total, IsExactInAnyOrder) {
  std::vector<double> terms = {-1e300, 5e-324, 0.1, 0.25, 1e300};
  do {
    Total one;
    Total other;
    for (std::size_t i = 0; i < terms.size(); ++i) (i < 2 ? one : other) += terms[i];
    ASSERT_EQ(static_cast<double>(one += other), 0.35);
  } while (std::ranges::next_permutation(terms).found);
  EXPECT_EQ(static_cast<double>(Total() += 5e-324), 5e-324);
  EXPECT_EQ(static_cast<double>(Total() += HUGE_VAL), HUGE_VAL);
}

}  // namespace
}  // namespace spillpoint::tests
