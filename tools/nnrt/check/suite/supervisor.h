#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_SUPERVISOR_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_SUPERVISOR_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tools/nnrt/check/results.h"
#include "tools/nnrt/check/suite/suite.h"
#include "tools/nnrt/check/suite/worker.h"

namespace nnrt::cli::suite {

// Runs the built-in suite in a child process, and in a new one after each case
// that crashes or hangs. This process must not have looked at the devices.
class Supervisor {
 public:
  explicit Supervisor(const Options& options) : options_(options) {}

  // Chooses the cases and the device, and describes the device in `report`.
  absl::Status Start(CheckReport& report);

  size_t size() const { return suite_->cases.size(); }

  // Adds the next case's result to `report`.
  absl::Status RunNext(CheckReport& report);

 private:
  absl::Status StartWorker(CheckReport& report);
  void Serve(const Worker::Send& send) const;
  // What a vendor needs to see the failure again.
  std::vector<std::string> Directions(const SuiteCase& source,
                                      const Recipe& recipe,
                                      const std::string& device) const;

  const Options& options_;
  std::unique_ptr<Suite> suite_;
  std::unique_ptr<Worker> worker_;
  size_t next_ = 0;
};

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_SUPERVISOR_H_
