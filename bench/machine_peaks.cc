// Usage: machine_peaks THREADS
// Prints, as JSON, the rates of float32 multiply-adds and of reading from
// memory that so many threads keep up together.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
// Enough independent sums to hide the latency, and few enough for registers.
#if defined(__aarch64__)
constexpr int kChains = 24;
#else
constexpr int kChains = 12;
#endif

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

constexpr int64_t kIterations = 10'000'000;
// Far more than a processor's caches hold.
constexpr size_t kBytes = size_t{1} << 30;

// Keeps the compiler from dropping the work that made the sums.
template <size_t kCount>
void Consume(const std::array<Vector, kCount>& sums) {
  Vector total = {};
#pragma GCC unroll 32
  for (const Vector& sum : sums) total += sum;
  [[maybe_unused]] const volatile Vector sink = total;
}

void MultiplyAdd() {
  const volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  std::array<Vector, kChains> sums;
#pragma GCC unroll 32
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int64_t i = 0; i < kIterations; ++i) {
#pragma GCC unroll 32
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Consume(sums);
}

// Some processors prefetch several streams faster than one.
template <size_t kStreams>
void Read(const Vector* data, size_t count) {
  std::array<Vector, 2 * kStreams> sums = {};
  // Shortening them keeps the streams in different cache sets.
  const size_t length = count / kStreams - 34;
  for (size_t i = 0; i + 1 < length; i += 2) {
#pragma GCC unroll 32
    for (size_t j = 0; j < sums.size(); ++j) {
      sums[j] += data[j / 2 * length + i + j % 2];
    }
  }
  Consume(sums);
}

// The time in which all threads finish body(thread). It is the median, as a
// model's is: the best would be a burst of the clock.
template <typename Body>
double MedianSeconds(int threads, int tries, const Body& body) {
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::duration> times;
  for (int i = 0; i < tries; ++i) {
    const Clock::time_point start = Clock::now();
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) {
      others.emplace_back(body, thread);
    }
    body(0);
    others.clear();
    times.push_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  return std::chrono::duration<double>(times[tries / 2]).count();
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kMaxThreads = 1024;
  int threads = 0;
  if (argc == 2) {
    std::from_chars(argv[1], argv[1] + std::strlen(argv[1]), threads);
  }
  if (threads < 1 || threads > kMaxThreads) {
    std::fputs("usage: machine_peaks THREADS\n", stderr);
    return 2;
  }
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    std::perror("machine_peaks");
    return 1;
  }
  madvise(memory, kBytes, MADV_HUGEPAGE);
  // Pages that were never written would all be the same page.
  std::memset(memory, 0, kBytes);

  const size_t share = kBytes / sizeof(Vector) / threads;
  double read_seconds = 1e9;
  for (const auto read : {Read<1>, Read<2>, Read<4>}) {
    const auto body = [&](int thread) {
      read(static_cast<const Vector*>(memory) + thread * share, share);
    };
    read_seconds = std::min(read_seconds, MedianSeconds(threads, 5, body));
  }
  const double flops = 2.0 * kLanes * kChains * kIterations * threads;
  const double fma_seconds =
      MedianSeconds(threads, 101, [](int /*thread*/) { MultiplyAdd(); });
  std::printf("{\"gflops\": %.2f, \"gbytes\": %.2f}\n",
              flops / fma_seconds / 1e9, kBytes / read_seconds / 1e9);
  return 0;
}
