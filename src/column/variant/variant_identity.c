#include "column/variant/variant_identity.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/limits.h"
#include "column/variant/variant.h"

typedef struct encoder {
  cp_variant_keys keys;
  cp_buffer *out;
  size_t unvisited; /* Members may share their bytes, so each byte may be visited only once. */
} encoder;

static void add_sized(cp_bytes bytes, cp_buffer *out) {
  cp_buffer_append(out, &bytes.size, sizeof bytes.size);
  if (bytes.size > 0) cp_buffer_append(out, bytes.data, bytes.size);
}

static void add_number(cp_bytes digits, uint8_t scale, cp_buffer *out) {
  cp_int128 unscaled = cp_variant_load_signed(digits);
  for (; scale > 0 && unscaled % 10 == 0; scale--) unscaled /= 10;
  cp_buffer_add_char(out, CP_VARIANT_DECIMAL16);
  cp_buffer_append(out, &scale, sizeof scale);
  cp_buffer_append(out, &unscaled, sizeof unscaled);
}

static void add_scalar(const cp_variant *value, cp_buffer *out) {
  cp_bytes bytes = value->payload;
  if (value->type >= CP_VARIANT_INT8 && value->type <= CP_VARIANT_INT64) {
    add_number(bytes, 0, out);
  } else if (value->type >= CP_VARIANT_DECIMAL4 && value->type <= CP_VARIANT_DECIMAL16) {
    add_number(cp_bytes_of(bytes.data + 1, bytes.size - 1), bytes.data[0], out);
  } else {
    cp_buffer_add_char(out, (char)value->type);
    add_sized(bytes, out);
  }
}

static bool add_value(encoder *self, const cp_variant *value, int depth) {
  bool is_object = value->type == CP_VARIANT_OBJECT;
  bool is_container = is_object || value->type == CP_VARIANT_ARRAY;
  size_t own_size = value->whole.size - (is_container ? value->payload.size : 0);
  if (own_size > self->unvisited) return false;
  self->unvisited -= own_size;
  if (!is_container) {
    add_scalar(value, self->out);
    return true;
  }
  if (depth == CP_MAX_VARIANT_DEPTH) return false;
  cp_buffer_add_char(self->out, (char)value->type);
  cp_buffer_append(self->out, &value->count, sizeof value->count);
  for (size_t i = 0; i < value->count; i++) {
    if (is_object) {
      cp_bytes key;
      if (!cp_variant_key(&self->keys, cp_variant_key_id(value, i), &key)) return false;
      XXH128_hash_t hash = XXH3_128bits(key.data, key.size); /* A long key may be used often. */
      cp_buffer_append(self->out, &hash, sizeof hash);
    }
    cp_variant member;
    if (!cp_variant_open_member(value, i, &member) || !add_value(self, &member, depth + 1)) {
      return false;
    }
  }
  return true;
}

bool cp_variant_encode_identity(cp_bytes metadata, cp_bytes value, cp_buffer *out) {
  encoder self = {.out = out, .unvisited = value.size};
  size_t start = out->size;
  cp_variant root;
  bool is_sound = cp_variant_open_keys(metadata, &self.keys) && cp_variant_open(value, &root) &&
                  add_value(&self, &root, 0);
  if (!is_sound) out->size = start;
  return is_sound;
}
