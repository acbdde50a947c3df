#include "column/variant/variant.h"

enum { SUPPORTED_VERSION = 1, SIZE_LEADS = -1 };

static uint32_t number_at(cp_variant_numbers numbers, size_t position) {
  const uint8_t *bytes = numbers.data + position * numbers.width;
  uint32_t value = 0;
  for (size_t i = 0; i < numbers.width; i++) value |= (uint32_t)bytes[i] << 8 * i;
  return value;
}

static bool take_numbers(cp_cursor *input, size_t count, size_t width, cp_variant_numbers *out) {
  *out = (cp_variant_numbers){input->at, width};
  return cp_cursor_skip(input, count * width);
}

static bool take_number(cp_cursor *input, size_t width, size_t *out) {
  cp_variant_numbers one;
  if (!take_numbers(input, 1, width, &one)) return false;
  *out = number_at(one, 0);
  return true;
}

/* Offsets for `count` items and their end, and then the items. */
static bool take_items(cp_cursor *input, size_t count, size_t width, cp_variant_numbers *offsets,
                       cp_bytes *items) {
  return take_numbers(input, count + 1, width, offsets) &&
         cp_cursor_take(input, number_at(*offsets, count), items);
}

bool cp_variant_open_keys(cp_bytes metadata, cp_variant_keys *out) {
  cp_cursor input = cp_cursor_over(metadata);
  uint8_t header;
  if (!cp_cursor_u8(&input, &header) || (header & 15) != SUPPORTED_VERSION) return false;
  size_t width = (header >> 6) + 1U;
  return take_number(&input, width, &out->count) &&
         take_items(&input, out->count, width, &out->offsets, &out->text);
}

bool cp_variant_key(const cp_variant_keys *keys, size_t id, cp_bytes *out) {
  if (id >= keys->count) return false;
  size_t start = number_at(keys->offsets, id);
  size_t end = number_at(keys->offsets, id + 1);
  if (start > end || end > keys->text.size) return false;
  *out = cp_bytes_of(keys->text.data + start, end - start);
  return true;
}

static bool open_primitive(cp_cursor *input, unsigned code, cp_variant *out) {
  static const int8_t sizes[] = {0, 0, 0, 1, 2,          4,          8, 8, 5, 9, 17,
                                 4, 8, 8, 4, SIZE_LEADS, SIZE_LEADS, 8, 8, 8, 16};
  if (code >= CP_COUNT_OF(sizes)) return false;
  out->type = (cp_variant_type)code;
  size_t size = (size_t)sizes[code];
  if (sizes[code] == SIZE_LEADS && !take_number(input, sizeof(uint32_t), &size)) return false;
  return cp_cursor_take(input, size, &out->payload);
}

static bool open_container(cp_cursor *input, bool is_object, unsigned flags, cp_variant *out) {
  bool is_large = flags >> (is_object ? 4 : 2) & 1;
  out->type = is_object ? CP_VARIANT_OBJECT : CP_VARIANT_ARRAY;
  return take_number(input, is_large ? sizeof(uint32_t) : 1, &out->count) &&
         (!is_object || take_numbers(input, out->count, (flags >> 2 & 3) + 1, &out->key_ids)) &&
         take_items(input, out->count, (flags & 3) + 1, &out->offsets, &out->payload);
}

bool cp_variant_open(cp_bytes bytes, cp_variant *out) {
  cp_cursor input = cp_cursor_over(bytes);
  uint8_t header;
  if (!cp_cursor_u8(&input, &header)) return false;
  cp_variant_basic_type basic_type = (cp_variant_basic_type)(header & 3);
  unsigned detail = header >> 2;
  *out = (cp_variant){CP_VARIANT_STRING};
  bool is_whole;
  switch (basic_type) {
    case CP_VARIANT_BASIC_PRIMITIVE: is_whole = open_primitive(&input, detail, out); break;
    case CP_VARIANT_BASIC_SHORT_STRING:
      is_whole = cp_cursor_take(&input, detail, &out->payload);
      break;
    default: is_whole = open_container(&input, basic_type == CP_VARIANT_BASIC_OBJECT, detail, out);
  }
  out->whole = cp_bytes_of(bytes.data, (size_t)(input.at - bytes.data));
  return is_whole;
}

bool cp_variant_open_member(const cp_variant *container, size_t position, cp_variant *out) {
  size_t start = number_at(container->offsets, position);
  cp_bytes members = container->payload;
  return start < members.size &&
         cp_variant_open(cp_bytes_of(members.data + start, members.size - start), out);
}

uint32_t cp_variant_key_id(const cp_variant *object, size_t position) {
  return number_at(object->key_ids, position);
}

cpaimon_status cp_variant_fail_malformed(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_CORRUPT, "a variant is malformed");
}

cp_int128 cp_variant_load_signed(cp_bytes bytes) {
  cp_uint128 bits = 0;
  memcpy(&bits, bytes.data, bytes.size);
  size_t unused = 8 * (sizeof bits - bytes.size);
  return (cp_int128)(bits << unused) >> unused;
}
