#include "ops/shape/random.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

std::mt19937_64& GeneratorOf(const KernelContext& op) {
  const auto& attrs = op.attrs<RandomAttrs>();
  Environment::Generators& all = op.environment().generators();
  const auto found = all.find(attrs.stream);
  if (found != all.end()) return found->second;
  uint64_t seed = attrs.seed.value_or(0);
  if (!attrs.seed) {
    std::random_device system;
    seed = std::uniform_int_distribution<uint64_t>()(system);
  }
  return all.try_emplace(attrs.stream, seed).first->second;
}

absl::Status Random(const KernelContext& op) {
  const auto& attrs = op.attrs<RandomAttrs>();
  std::mt19937_64& generator = GeneratorOf(op);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  const double width = double{attrs.b} - attrs.a;
  return ForFloats(op.output().type, [&]<typename T>() {
    // Rounding could reach the upper bound.
    const T highest = std::nextafter(T{attrs.b}, T{attrs.a});
    Pace pace(op);
    for (T& y : absl::MakeSpan(op.Out<T>(), op.output().size())) {
      NNRT_RETURN_IF_ERROR(pace.Step(1));
      if (attrs.normal) {
        y = static_cast<T>(attrs.a + attrs.b * normal(generator));
      } else {
        y = std::min(static_cast<T>(attrs.a + width * uniform(generator)),
                     highest);
      }
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {{kOpRandom, Domain::kRaw, Random}};

}  // namespace

Kernels RandomKernels() { return kKernels; }

}  // namespace nnrt::reference
