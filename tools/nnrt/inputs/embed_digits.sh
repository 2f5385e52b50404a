# Usage: sh embed_digits.sh OUTPUT MODEL SAMPLE...
# Writes the source that defines the functions of digits.h.
set -eu
output=$1 model=$2
shift 2

# embed FUNCTION FILE...
embed() {
  echo "absl::Span<const EmbeddedFile> $1() {"
  echo "static constexpr EmbeddedFile kFiles[] = {"
  shift
  for file; do
    echo "{\"${file##*/}\", {"
    od -An -v -tx1 "$file" | sed 's/ /\\x/g; s/.*/"&"/'
    echo ", $(wc -c <"$file")}},"
  done
  echo "}; return kFiles; }"
}

{
  echo '#include "tools/nnrt/inputs/digits.h"'
  echo "namespace nnrt::cli {"
  embed DigitModelFiles "$model"
  embed DigitSampleFiles "$@"
  echo "}"
} >"$output"
