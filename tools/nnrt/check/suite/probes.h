// What the built-in suite asks of a device, given a specimen. A case is
// unsupported only if the device says so before it is asked to compile.
#ifndef NNRT_TOOLS_NNRT_CHECK_SUITE_PROBES_H_
#define NNRT_TOOLS_NNRT_CHECK_SUITE_PROBES_H_

#include "tools/nnrt/check/suite/specimen.h"

namespace nnrt::cli::suite {

using Probe = Verdict (*)(const Specimen&, const Trial&);

// Each run on one executor agrees with the reference, and writes nowhere else.
Verdict ComputesRightly(const Specimen& specimen, const Trial& trial);

// An invalid graph ends in an error, by its first run at the latest.
Verdict Refuses(const Specimen& specimen, const Trial& trial);

// A model that is restored from a cache computes rightly, and so does one that
// is restored from that model's cache.
Verdict RestoresFromCache(const Specimen& specimen, const Trial& trial);

// A run that is stopped, early or late, ends and leaves its executor sound.
Verdict SurvivesCancelling(const Specimen& specimen, const Trial& trial);
Verdict SurvivesDeadlines(const Specimen& specimen, const Trial& trial);

// Every mode that the device offers gives the right results, and a config that
// it does not know is ignored.
Verdict KeepsResultsInEachMode(const Specimen& specimen, const Trial& trial);

// With its first output as its next first input, an executor gives what one
// does that is fed by hand: also after a run that was not delivered, a cut, a
// copy and a reset.
Verdict KeepsState(const Specimen& specimen, const Trial& trial);

// Executors of one model run on several threads at once.
Verdict RunsConcurrently(const Specimen& specimen, const Trial& trial);

}  // namespace nnrt::cli::suite

#endif  // NNRT_TOOLS_NNRT_CHECK_SUITE_PROBES_H_
