#include "lookup/row_coding.h"

/* Elements that take no bits would let a few bytes ask for any number of them. */
enum { MOST_ELEMENTS = 1 << 28 };

typedef struct unpacker {
  cp_bytes head;
  size_t coding_count;
  cp_bytes row;
  size_t bit; /* Past the row's end if it was too short. Those bits read as 0. */
  size_t elements;
} unpacker;

static CP_STATUS fail_damaged(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_CORRUPT, "a row in the lookup's cache is damaged");
}

static bool read_header(cp_bytes head, cp_rows_header *out) {
  if (head.size < sizeof *out) return false;
  memcpy(out, head.data, sizeof *out);
  return out->coding_count <= (head.size - sizeof *out) / sizeof(cp_row_coding);
}

cpaimon_status cp_rows_locate(cp_bytes head, size_t row, size_t *offset, size_t *size,
                              cpaimon_error *error) {
  cp_rows_header header;
  if (!read_header(head, &header) || row >= header.rows) return fail_damaged(error);
  uint32_t bounds[2];
  size_t at = sizeof header + header.coding_count * sizeof(cp_row_coding) +
              row / CP_ROWS_PER_PAGE * sizeof *bounds;
  if (at + sizeof bounds > head.size) return fail_damaged(error);
  memcpy(bounds, head.data + at, sizeof bounds);
  if (bounds[1] < bounds[0]) return fail_damaged(error);
  *offset = bounds[0];
  *size = bounds[1] - bounds[0];
  return CPAIMON_OK;
}

/* Up to 56 bits. */
static inline uint64_t take_short(unpacker *self, unsigned bits) {
  size_t at = self->bit / 8;
  uint64_t word = 0;
  if (at + sizeof word <= self->row.size) {
    memcpy(&word, self->row.data + at, sizeof word);
  } else {
    for (size_t i = self->row.size; i > at; i--) word = word << 8 | self->row.data[i - 1];
  }
  word >>= self->bit % 8;
  self->bit += bits;
  return word & ((UINT64_C(1) << bits) - 1);
}

static inline uint64_t take(unpacker *self, unsigned bits) {
  if (bits <= 32) return take_short(self, bits);
  uint64_t low = take_short(self, 32);
  return low | take_short(self, bits - 32) << 32;
}

static CP_STATUS append_fixed(unpacker *self, const cp_row_coding *coding, uint64_t number,
                              cp_vector *out, cpaimon_error *error) {
  const uint64_t words[2] = {number, coding->is_wide       ? take(self, 64)
                                     : (int64_t)number < 0 ? UINT64_MAX
                                                           : 0};
  size_t width = cp_type_width(out->type);
  CP_TRY(cp_vector_reserve(out, 1, error));
  if (width == 0) {
    cp_bits_append(out->values, out->length, number & 1, 1);
  } else {
    /* A block has slack, and the machine is little-endian. */
    memcpy((uint8_t *)out->values + out->length * width, words, sizeof words);
  }
  return cp_vector_commit(out, 1, NULL, 0, error);
}

static CP_STATUS append_listed(const unpacker *self, const cp_row_coding *coding, uint64_t number,
                               cp_vector *out, cpaimon_error *error) {
  uint16_t bounds[2];
  size_t text_at = coding->table + ((size_t)coding->dictionary_count + 1) * sizeof *bounds;
  if (number >= coding->dictionary_count || text_at > self->head.size) return fail_damaged(error);
  memcpy(bounds, self->head.data + coding->table + number * sizeof *bounds, sizeof bounds);
  if (bounds[1] < bounds[0] || text_at + bounds[1] > self->head.size) return fail_damaged(error);
  cp_value text = {
      .bytes = cp_bytes_of(self->head.data + text_at + bounds[0], (size_t)(bounds[1] - bounds[0]))};
  return cp_vector_append_value(out, &text, 1, error);
}

static CP_STATUS append_spelled(unpacker *self, const cp_row_coding *coding, uint64_t size,
                                cp_vector *out, cpaimon_error *error) {
  unsigned bits = coding->symbol_bits;
  if (bits == 8) self->bit = (self->bit + 7) / 8 * 8;
  if (bits == 0 || bits > 8 || size > 8 * self->row.size ||
      self->bit + size * bits > 8 * self->row.size ||
      (bits < 8 && coding->table + ((size_t)1 << bits) > self->head.size)) {
    return fail_damaged(error);
  }
  if (bits == 8) {
    cp_value text = {.bytes = cp_bytes_of(self->row.data + self->bit / 8, (size_t)size)};
    self->bit += 8 * size;
    return cp_vector_append_value(out, &text, 1, error);
  }
  CP_TRY(cp_vector_reserve(out, 1, error));
  size_t used = (size_t)out->offsets[out->length];
  CP_TRY(cp_vector_reserve_bytes(out, used, (size_t)size, error));
  const uint8_t *alphabet = self->head.data + coding->table;
  uint8_t *text = (uint8_t *)out->values + used;
  for (size_t first = 0; first < size; first += 8) {
    size_t count = CP_MIN(size - first, 8U);
    uint64_t word = take_short(self, (unsigned)count * bits);
    for (size_t i = 0; i < count; i++, word >>= bits)
      text[first + i] = alphabet[word & ((1U << bits) - 1)];
  }
  out->offsets[out->length + 1] = (int32_t)(used + size);
  return cp_vector_commit(out, 1, NULL, 0, error);
}

static CP_STATUS append_value(unpacker *self, size_t node, cp_vector *out, cpaimon_error *error);

static CP_STATUS append_children(unpacker *self, size_t node, cp_vector *out,
                                 cpaimon_error *error) {
  node++;
  for (cp_vector *child = out->children; child < out->children + out->type->child_count; child++) {
    CP_TRY(append_value(self, node, child, error));
    node += child->type->child_count == 0 ? 1 : cp_type_node_count(child->type);
  }
  return CPAIMON_OK;
}

static CP_STATUS append_value(unpacker *self, size_t node, cp_vector *out, cpaimon_error *error) {
  cp_row_coding coding;
  if (node >= self->coding_count) return fail_damaged(error);
  memcpy(&coding, self->head.data + sizeof(cp_rows_header) + node * sizeof coding, sizeof coding);
  if (coding.bits > 64) return fail_damaged(error);
  if (coding.has_nulls && take_short(self, 1) != 0) return cp_vector_append_nulls(out, 1, error);
  uint64_t number = coding.least + take(self, coding.bits);
  switch (cp_type_layout(out->type)) {
    case CP_LAYOUT_BYTES:
      return coding.dictionary_count > 0 ? append_listed(self, &coding, number, out, error)
                                         : append_spelled(self, &coding, number, out, error);
    case CP_LAYOUT_LIST:
      if (number > MOST_ELEMENTS - self->elements) return fail_damaged(error);
      self->elements += (size_t)number;
      for (; number > 0 && self->bit <= 8 * self->row.size; number--)
        CP_TRY(append_children(self, node, out, error));
      return cp_vector_close_row(out, error);
    case CP_LAYOUT_STRUCT:
      CP_TRY(append_children(self, node, out, error));
      return cp_vector_close_row(out, error);
    default: return append_fixed(self, &coding, number, out, error);
  }
}

cpaimon_status cp_rows_unpack(cp_bytes head, cp_bytes page, size_t row, cp_vector *batch,
                              cpaimon_error *error) {
  cp_rows_header header;
  if (!read_header(head, &header)) return fail_damaged(error);
  unpacker self = {head, header.coding_count};
  cp_cursor rows = cp_cursor_over(page);
  for (size_t i = 0; i <= row % CP_ROWS_PER_PAGE; i++) {
    uint64_t size;
    if (!cp_cursor_varint(&rows, &size) || !cp_cursor_take(&rows, (size_t)size, &self.row))
      return fail_damaged(error);
  }
  CP_TRY(append_value(&self, 0, batch, error));
  return self.bit <= 8 * self.row.size ? CPAIMON_OK : fail_damaged(error);
}
