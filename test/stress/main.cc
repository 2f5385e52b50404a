// Drives the C API for test/system/test_stress.py, and prints what it saw.
//   nnrt_stress TRIAL COUNT MODEL [CONFIG=VALUE...]
// "runs", "cycles" and "shapes" repeat COUNT times. In "faults" and
// "cold-faults", COUNT allocations in a row fail.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "test/stress/client.h"
#include "test/stress/gauges.h"

namespace nnrt::stress {

namespace {

void Print(const Gauges& now) {
  std::cout << "{\"allocated_bytes\": " << now.allocated_bytes
            << ", \"resident_bytes\": " << now.resident_bytes
            << ", \"mappings\": " << now.mappings
            << ", \"descriptors\": " << now.descriptors
            << ", \"threads\": " << now.threads << "}\n";
}

void PrintProcesses() {
  Print(Gauges::Read());
  for (const Gauges& child : Gauges::ReadChildren()) Print(child);
}

// Prints the gauges after a tenth of the steps, and after all.
void Soak(int count, const std::function<void(int)>& step) {
  for (int i = 0; i < count; ++i) {
    step(i);
    if (i == count / 10) PrintProcesses();
  }
  PrintProcesses();
}

void Expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << what << "\n";
  std::_Exit(EXIT_FAILURE);
}

void SoakRuns(const Request& request, int count) {
  Client client(request);
  client.Feed(2, 3);
  client.RunAsync();
  const size_t first = client.Hash();
  Soak(count, [&](int i) {
    i % 100 == 0 ? client.RunAsync() : client.Run();
    Expect(client.Hash() == first, "the result changed");
  });
}

void SoakCycles(const Request& request, int count) {
  Soak(count, [&](int i) {
    Client client(request);
    client.Feed(2, 3);
    i % 10 == 5 ? client.RunAsync() : client.Run();
  });
}

// The largest shape comes first, since an executor keeps its largest arena.
void SoakShapes(const Request& request, int count) {
  constexpr int kWidest = 50;
  Client client(request);
  Soak(count, [&](int i) {
    const int left = count - 1 - i;
    client.Feed(1 + left / kWidest, 1 + left % kWidest);
    client.Run();
  });
}

struct Outcome {
  int64_t faults = 0;
  size_t hash = 0;
  Gauges after;
};

Outcome BuildAndRun(const Request& request, int64_t spared, int64_t count) {
  Outcome outcome;
  const auto cache = request.configs.find("cache");
  if (cache != request.configs.end()) {
    std::filesystem::remove_all(cache->second);
    std::filesystem::create_directory(cache->second);
  }
  PlanFaults(spared, count);
  // With a cache, the first saves it and the second restores.
  for (int i = cache != request.configs.end() ? 2 : 1; i > 0; --i) {
    Client client(request);
    client.Feed(2, 4);
    client.Run();
    outcome.hash += client.Hash();
    client.Feed(3, 2);
    client.RunAsync();
    outcome.hash += client.Hash();
  }
  outcome.faults = FaultCount();
  OH_NNModel_Finish(nullptr);  // The thread keeps its last error's text.
  outcome.after = Gauges::Read();
  return outcome;
}

// In a process that has not yet called the library.
Outcome BuildAndRunCold(const Request& request, int64_t spared, int64_t count) {
  static auto* const kShared = static_cast<Outcome*>(
      mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    *kShared = BuildAndRun(request, spared, count);
    std::_Exit(EXIT_SUCCESS);
  }
  int status = -1;
  waitpid(child, &status, 0);
  Expect(status == 0, "the process died");
  return *kShared;
}

// Prints the number of each allocation before it fails it.
void FailEachAllocation(const Request& request, int count,
                        decltype(BuildAndRun) attempt) {
  const Outcome clean = attempt(request, 0, 0);
  for (int64_t spared = 0;; ++spared) {
    std::cout << spared << "\n" << std::flush;
    const Outcome outcome = attempt(request, spared, count);
    Expect(outcome.hash == clean.hash, "the result changed");
    Expect(outcome.after.allocations <= clean.after.allocations,
           "memory leaked");
    Expect(outcome.after.descriptors <= clean.after.descriptors,
           "a descriptor leaked");
    if (outcome.faults == 0) return;
  }
}

void Main(const std::vector<std::string>& arguments) {
  Expect(arguments.size() >= 3, "usage: TRIAL COUNT MODEL [CONFIG=VALUE...]");
  const std::string& trial = arguments[0];
  const int count = std::stoi(arguments[1]);
  Request request = {arguments[2]};
  for (size_t i = 3; i < arguments.size(); ++i) {
    const size_t equals = arguments[i].find('=');
    request.configs[arguments[i].substr(0, equals)] =
        arguments[i].substr(equals + 1);
  }
  if (trial == "runs") return SoakRuns(request, count);
  if (trial == "cycles") return SoakCycles(request, count);
  if (trial == "shapes") return SoakShapes(request, count);
  Expect(trial == "faults" || trial == "cold-faults", "there is no such trial");
  FailEachAllocation(request, count,
                     trial == "faults" ? BuildAndRun : BuildAndRunCold);
}

}  // namespace

}  // namespace nnrt::stress

int main(int argc, char** argv) { nnrt::stress::Main({argv + 1, argv + argc}); }
