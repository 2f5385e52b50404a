#include "tools/nnrt/io/wav.h"

#include <sndfile.h>
#include <speex/speex_resampler.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "ops/op_view.h"
#include "tools/nnrt/io/memory_file.h"

namespace nnrt::cli {

namespace {

// Over four hours at 16 kHz.
constexpr int64_t kMostSamples = 1 << 28;

using Opened = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

Opened Open(MemoryFile& file, int mode, SF_INFO& info) {
  static SF_VIRTUAL_IO functions = {
      [](void* self) -> sf_count_t {
        return static_cast<sf_count_t>(MemoryFile::Of(self).size());
      },
      [](sf_count_t offset, int origin, void* self) -> sf_count_t {
        return static_cast<sf_count_t>(
            MemoryFile::Of(self).Seek(offset, origin));
      },
      [](void* to, sf_count_t size, void* self) -> sf_count_t {
        return static_cast<sf_count_t>(MemoryFile::Of(self).Read(to, size));
      },
      [](const void* from, sf_count_t size, void* self) -> sf_count_t {
        return static_cast<sf_count_t>(MemoryFile::Of(self).Write(from, size));
      },
      [](void* self) -> sf_count_t {
        return static_cast<sf_count_t>(MemoryFile::Of(self).position());
      }};
  return {sf_open_virtual(&functions, mode, &info, &file), sf_close};
}

// The library reads what there is. A writer into a pipe cannot know the length,
// and states one that is near the limit.
bool IsCutShort(SNDFILE* wav, absl::string_view bytes) {
  constexpr uint32_t kUnknown = 0x7ff00000;
  SF_CHUNK_INFO data = {.id = "data", .id_size = 4};
  SF_CHUNK_ITERATOR* chunk = sf_get_chunk_iterator(wav, &data);
  if (chunk == nullptr || sf_get_chunk_size(chunk, &data) != SF_ERR_NO_ERROR) {
    return false;
  }
  return data.datalen < kUnknown &&
         bytes.find("data") + 8 + data.datalen > bytes.size();
}

}  // namespace

absl::StatusOr<Sound> DecodeWav(absl::string_view bytes) {
  MemoryFile file(bytes);
  SF_INFO info = {};
  const Opened wav = Open(file, SFM_READ, info);
  if (wav == nullptr) {
    return InvalidError("the WAV file is damaged: ", sf_strerror(nullptr));
  }
  if (IsCutShort(wav.get(), bytes)) {
    return InvalidError("the WAV file is cut short");
  }
  NNRT_RETURN_IF_ERROR(
      CheckInRange("sample rate", info.samplerate, kLowestRate, kHighestRate));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("samples", info.frames, 1, kMostSamples / info.channels));
  std::vector<float> samples(info.frames * info.channels);
  if (sf_readf_float(wav.get(), samples.data(), info.frames) != info.frames) {
    return InvalidError("the WAV file is cut short");
  }
  for (int64_t i = 0; i < info.frames; ++i) {
    const auto frame = samples.begin() + i * info.channels;
    samples[i] = std::accumulate(frame, frame + info.channels, 0.0F) /
                 static_cast<float>(info.channels);
  }
  samples.resize(info.frames);
  return Sound{std::move(samples), info.samplerate};
}

absl::StatusOr<std::string> EncodeWav(const Sound& sound) {
  MemoryFile file;
  SF_INFO info = {.samplerate = sound.rate,
                  .channels = 1,
                  .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
  Opened wav = Open(file, SFM_WRITE, info);
  if (wav == nullptr) {
    return InvalidError("cannot make the WAV file: ", sf_strerror(nullptr));
  }
  NNRT_RETURN_IF_ERROR(
      CheckInRange("samples", std::ssize(sound.samples), 0, kMostSamples));
  sf_command(wav.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
  sf_writef_float(wav.get(), sound.samples.data(), std::ssize(sound.samples));
  wav.reset();
  return file.TakeWritten();
}

absl::StatusOr<Sound> Resample(Sound sound, int rate) {
  if (sound.rate == rate) return sound;
  const int64_t count =
      CeilDiv(std::ssize(sound.samples) * rate, int64_t{sound.rate});
  NNRT_RETURN_IF_ERROR(CheckInRange("samples", count, 1, kMostSamples));
  const std::unique_ptr<SpeexResamplerState, void (*)(SpeexResamplerState*)>
      state(speex_resampler_init(1, sound.rate, rate,
                                 SPEEX_RESAMPLER_QUALITY_MAX, nullptr),
            speex_resampler_destroy);
  if (state == nullptr) {
    return InvalidError("cannot resample ", sound.rate, " Hz to ", rate);
  }
  speex_resampler_skip_zeros(state.get());
  // Silence pushes the last samples through the filter.
  sound.samples.resize(sound.samples.size() +
                       speex_resampler_get_input_latency(state.get()) + 1);
  Sound result = {std::vector<float>(count), rate};
  auto given = static_cast<spx_uint32_t>(sound.samples.size());
  auto wanted = static_cast<spx_uint32_t>(count);
  speex_resampler_process_float(state.get(), 0, sound.samples.data(), &given,
                                result.samples.data(), &wanted);
  return result;
}

}  // namespace nnrt::cli
