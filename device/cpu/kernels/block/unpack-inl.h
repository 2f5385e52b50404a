// Turns the codes of narrow weights into floats.

// Those in one element of each lane, for successive steps of the depth.
template <WeightFormat kFormat>
HWY_INLINE void Unpack(const std::byte* from,
                       Vector (&codes)[TraitsOf(kFormat).per_element()]) {
  using enum WeightFormat;
  if constexpr (kFormat == kFloat32) {
    codes[0] = WholeVector::Load(reinterpret_cast<const float*>(from));
  } else if constexpr (kFormat == kFloat16) {
    codes[0] = LoadHalves(reinterpret_cast<const uint16_t*>(from));
  } else if constexpr (kFormat == kBfloat16) {
    codes[0] =
        hn::BitCast(kFloats, hn::ShiftLeft<16>(LoadPromoted<uint16_t>(from)));
  } else if constexpr (kFormat == kInt8) {
    codes[0] = hn::ConvertTo(kFloats, LoadPromoted<int8_t>(from));
  } else if constexpr (kFormat == kUint8) {
    codes[0] = hn::ConvertTo(kFloats, LoadPromoted<uint8_t>(from));
  } else {
    static_assert(kFormat == kUint4);
    const auto pairs = LoadPromoted<uint8_t>(from);
    codes[0] = hn::ConvertTo(kFloats, hn::And(pairs, hn::Set(kLaneInts, 15)));
    codes[1] = hn::ConvertTo(kFloats, hn::ShiftRight<4>(pairs));
  }
}
