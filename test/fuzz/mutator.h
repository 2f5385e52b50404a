// Changes inputs in ways that keep their framing. A changed byte mostly breaks
// a length or a token, and then tests nothing but the parser's first check.
#ifndef NNRT_TEST_FUZZ_MUTATOR_H_
#define NNRT_TEST_FUZZ_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "absl/strings/string_view.h"

namespace nnrt::fuzz {

class Mutator {
 public:
  // Parts are taken from `donor`, which is an input of the same kind.
  Mutator(unsigned seed, absl::string_view donor)
      : random_(seed), donor_(donor) {}

  // Protocol Buffers of any schema, field by field.
  void ChangeMessage(std::string& message);
  // The metadata or the data of a .nnrt file.
  void ChangeContainer(std::string& file);
  // Word by word, and line by line.
  void ChangeText(std::string& text);
  // A .npy file's header as text, and anything else as a message.
  void ChangeArray(std::string& file);
  // Numbers in place, so that what follows keeps its offset.
  void ChangeElement(std::string& elements);

 private:
  size_t Below(size_t bound) { return bound == 0 ? 0 : random_() % bound; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  // A neighbour of `old`, a small number, or one at the edge of a type.
  int64_t Integer(int64_t old);
  double Real();

  void ChangeBytes(std::string& bytes);
  void ChangeVarints(std::string& varints);

  std::minstd_rand random_;
  absl::string_view donor_;
};

// Makes the size and the checksum of a .nnrt file right for its contents.
std::string Sealed(absl::string_view file);

}  // namespace nnrt::fuzz

#endif  // NNRT_TEST_FUZZ_MUTATOR_H_
