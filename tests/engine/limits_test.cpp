// The limits of control groups, read from a stand-in for /proc and /sys.
#include "engine/system/limits.hpp"

#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("the tightest control group on the way up limits CPUs and memory") {
  const Folder root;
  const std::size_t all_cpus = usable_cpus(root.path());
  const std::string group = "sys/fs/cgroup/pods/pod1.slice:cri-containerd:4f/";
  root.write("proc/self/cgroup", "0::/pods/pod1.slice:cri-containerd:4f\n");
  root.write(group + "cpu.max", "max 100000\n");
  root.write(group + "memory.max", "3000000\n");
  root.write("sys/fs/cgroup/pods/memory.max", "max\n");
  CHECK(usable_cpus(root.path()) == all_cpus);
  CHECK(usable_memory(root.path()) == 3'000'000);

  root.write(group + "cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/pods/memory.max", "2000000\n");
  CHECK(usable_cpus(root.path()) == 1);
  CHECK(usable_memory(root.path()) == 2'000'000);

  root.write(group + "cpu.max", "150000 100000\n");
  CHECK(usable_cpus(root.path()) == std::min<std::size_t>(all_cpus, 2));
}

TEST_CASE("control groups of version 1 have a tree for each controller") {
  const Folder root;
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/slurm/job_7\n4:memory:/slurm/job_7\nnonsense\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/slurm/job_7/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "5000000\n");
  CHECK(usable_cpus(root.path()) == 1);
  CHECK(usable_memory(root.path()) == 5'000'000);
}

}  // namespace
}  // namespace tracemill::test
