#include "base/bytes.h"

bool cp_load_int128be(cp_bytes bytes, cp_int128 *out) {
  bool is_negative = bytes.size > 0 && bytes.data[0] >= 0x80;
  cp_uint128 value = is_negative ? ~(cp_uint128)0 : 0;
  for (size_t i = 0; i < bytes.size; i++) {
    /* The byte that leaves, and the new top bit, must only repeat the sign. */
    if ((unsigned)(value >> 119) != (is_negative ? 0x1ffU : 0)) return false;
    value = value << 8 | bytes.data[i];
  }
  *out = (cp_int128)value;
  return true;
}
