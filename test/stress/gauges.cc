#include "test/stress/gauges.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <new>
#include <string>

namespace nnrt::stress {

namespace {

std::atomic<int64_t> allocations = 0;
std::atomic<int64_t> allocated_bytes = 0;
std::atomic<bool> window_open = false;
std::atomic<int64_t> left_to_spare = 0;
std::atomic<int64_t> most_faults = 0;
std::atomic<int64_t> faults = 0;

void* Allocate(size_t size, size_t alignment) {
  if (window_open && faults < most_faults && left_to_spare-- <= 0) {
    ++faults;
    throw std::bad_alloc();
  }
  void* data = nullptr;
  if (posix_memalign(&data, alignment, std::max<size_t>(size, 1)) != 0) {
    throw std::bad_alloc();
  }
  ++allocations;
  allocated_bytes += static_cast<int64_t>(malloc_usable_size(data));
  return data;
}

void Free(void* data) {
  if (data == nullptr) return;
  --allocations;
  allocated_bytes -= static_cast<int64_t>(malloc_usable_size(data));
  std::free(data);
}

int64_t CountEntries(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

Gauges ReadProcess(const std::filesystem::path& folder, Gauges now) {
  int64_t pages = 0;
  std::ifstream(folder / "statm") >> pages >> pages;
  now.resident_bytes = pages * sysconf(_SC_PAGESIZE);
  std::ifstream maps(folder / "maps");
  now.mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  now.descriptors = CountEntries(folder / "fd");
  now.threads = CountEntries(folder / "task");
  return now;
}

}  // namespace

Gauges Gauges::Read() {
  const Gauges heap = {stress::allocations, stress::allocated_bytes};
  return ReadProcess("/proc/self", heap);
}

std::vector<Gauges> Gauges::ReadChildren() {
  const std::string parent = "PPid:\t" + std::to_string(getpid());
  std::vector<Gauges> children;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::ifstream status(process.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line == parent) children.push_back(ReadProcess(process.path(), {}));
    }
  }
  return children;
}

void PlanFaults(int64_t spared, int64_t count) {
  left_to_spare = spared;
  most_faults = count;
  faults = 0;
}

int64_t FaultCount() { return faults; }

FaultWindow::FaultWindow() { window_open = true; }

FaultWindow::~FaultWindow() {
  window_open = false;
  if (faults > 0) most_faults = 0;
}

}  // namespace nnrt::stress

// The library's other forms lead to these.
void* operator new(size_t size) {
  return nnrt::stress::Allocate(size, __STDCPP_DEFAULT_NEW_ALIGNMENT__);
}
void* operator new(size_t size, std::align_val_t alignment) {
  return nnrt::stress::Allocate(size, static_cast<size_t>(alignment));
}
void operator delete(void* data) noexcept { nnrt::stress::Free(data); }
void operator delete(void* data, size_t /*size*/) noexcept {
  nnrt::stress::Free(data);
}
void operator delete(void* data, std::align_val_t /*alignment*/) noexcept {
  nnrt::stress::Free(data);
}
