#include <stdlib.h>

#include "base/containers/interner.h"
#include "base/varint.h"
#include "lookup/row_coding.h"

enum { MOST_DICTIONARY_BYTES = 32 << 10, ROWS_PER_DICTIONARY_ENTRY = 4, MOST_SYMBOL_BITS = 6 };

/* A vector at any depth, and how it is packed. Its children follow it. */
typedef struct node {
  const cp_vector *vector;
  cp_layout layout;
  size_t size; /* In nodes, with its own. */
  cp_row_coding coding;
  uint64_t *numbers; /* For each value that has one. */
  uint8_t symbols[256];
} node;

typedef struct packer {
  cp_arena arena;
  node *nodes;
  size_t node_count;
  cp_buffer tables;
} packer;

/* Keep one in a local variable, so that it stays in registers while bytes are stored. */
typedef struct bit_stream {
  uint8_t *at; /* There is room for all rows. */
  uint64_t pending;
  unsigned pending_bits;
} bit_stream;

size_t cp_type_node_count(const cp_type *type) {
  size_t count = 1;
  for (size_t i = 0; i < type->child_count; i++)
    count += cp_type_node_count(type->children[i].type);
  return count;
}

/* Choosing the codings. */

static uint8_t bits_for(uint64_t greatest) {
  return greatest == 0 ? 0 : (uint8_t)(64 - __builtin_clzll(greatest));
}

static void take_fixed(node *self) {
  const cp_vector *vector = self->vector;
  size_t width = cp_type_width(vector->type);
  for (size_t row = 0; row < vector->length; row++) {
    int64_t number;
    switch (width) {
      case 0: number = cp_bit(vector->values, row); break;
      case 1: number = ((const uint8_t *)vector->values)[row]; break;
      case 2: number = ((const int16_t *)vector->values)[row]; break;
      case 4: number = ((const int32_t *)vector->values)[row]; break;
      case 8: number = ((const int64_t *)vector->values)[row]; break;
      default:
        number = ((const int64_t *)vector->values)[2 * row];
        self->coding.is_wide |=
            ((const int64_t *)vector->values)[2 * row + 1] != (number < 0 ? -1 : 0);
    }
    self->numbers[row] = (uint64_t)number;
  }
}

static void take_lengths(node *self) {
  const int32_t *offsets = self->vector->offsets;
  for (size_t row = 0; row < self->vector->length; row++)
    self->numbers[row] = (uint64_t)(offsets[row + 1] - offsets[row]);
}

/* Leaves `dictionary_count` at 0 if the strings are too many. */
static CP_STATUS try_dictionary(packer *self, node *column, cp_interner *strings,
                                cpaimon_error *error) {
  const cp_vector *vector = column->vector;
  size_t bytes = 0;
  for (size_t row = 0, known = 0; row < vector->length; row++, known = strings->count) {
    cp_bytes text = cp_vector_bytes(vector, row);
    size_t number;
    if (text.size > MOST_DICTIONARY_BYTES) return CPAIMON_OK;
    CP_TRY(cp_interner_add(strings, text, &number, error));
    column->numbers[row] = number;
    if (strings->count > known) bytes += text.size + sizeof(uint16_t);
    if (bytes > MOST_DICTIONARY_BYTES ||
        strings->count > vector->length / ROWS_PER_DICTIONARY_ENTRY + 1)
      return CPAIMON_OK;
  }
  column->coding.dictionary_count = (uint32_t)strings->count;
  uint16_t end = 0;
  cp_buffer_append(&self->tables, &end, sizeof end);
  for (size_t i = 0; i < strings->count; i++) {
    end += (uint16_t)strings->items[i].size;
    cp_buffer_append(&self->tables, &end, sizeof end);
  }
  for (size_t i = 0; i < strings->count; i++)
    cp_buffer_append(&self->tables, strings->items[i].data, strings->items[i].size);
  return CPAIMON_OK;
}

static void choose_alphabet(packer *self, node *column) {
  const cp_vector *vector = column->vector;
  bool is_used[256] = {false};
  for (int32_t i = 0; i < vector->offsets[vector->length]; i++)
    is_used[((const uint8_t *)vector->values)[i]] = true;
  uint8_t alphabet[256] = {0};
  size_t count = 0;
  for (size_t byte = 0; byte < 256; byte++) {
    column->symbols[byte] = is_used[byte] ? (uint8_t)count : 0;
    if (is_used[byte]) alphabet[count++] = (uint8_t)byte;
  }
  uint8_t bits = bits_for(CP_MAX(count, 2U) - 1);
  column->coding.symbol_bits = bits <= MOST_SYMBOL_BITS ? bits : 8;
  if (bits <= MOST_SYMBOL_BITS) cp_buffer_append(&self->tables, alphabet, (size_t)1 << bits);
}

static CP_STATUS take_strings(packer *self, node *column, cpaimon_error *error) {
  cp_interner strings = {0};
  column->coding.table = (uint32_t)self->tables.size;
  cpaimon_status status = try_dictionary(self, column, &strings, error);
  cp_interner_destroy(&strings);
  if (status != CPAIMON_OK || column->coding.dictionary_count > 0) return status;
  take_lengths(column);
  choose_alphabet(self, column);
  return CPAIMON_OK;
}

static void choose_range(node *self) {
  int64_t least = INT64_MAX, greatest = INT64_MIN;
  for (size_t row = 0; row < self->vector->length; row++) {
    if (cp_vector_is_null(self->vector, row)) continue;
    least = CP_MIN(least, (int64_t)self->numbers[row]);
    greatest = CP_MAX(greatest, (int64_t)self->numbers[row]);
  }
  self->coding.least = (uint64_t)least;
  self->coding.bits = least <= greatest ? bits_for((uint64_t)greatest - (uint64_t)least) : 0;
}

static CP_STATUS add_nodes(packer *self, const cp_vector *vector, cpaimon_error *error) {
  node *added = &self->nodes[self->node_count++];
  *added = (node){vector,
                  cp_type_layout(vector->type),
                  cp_type_node_count(vector->type),
                  {.has_nulls = vector->null_count > 0}};
  if (added->layout != CP_LAYOUT_STRUCT && vector->length > 0) {
    added->numbers =
        CP_TRY_ALLOC(cp_alloc_array(vector->memory, vector->length, sizeof(uint64_t)), error);
    switch (added->layout) {
      case CP_LAYOUT_BYTES: CP_TRY(take_strings(self, added, error)); break;
      case CP_LAYOUT_LIST: take_lengths(added); break;
      default: take_fixed(added);
    }
    choose_range(added);
  }
  for (size_t i = 0; i < vector->type->child_count; i++)
    CP_TRY(add_nodes(self, &vector->children[i], error));
  return CPAIMON_OK;
}

/* Packing. */

/* Up to 56 bits. It stores a whole word, of which only the full bytes count. */
CP_INLINE void put_short(bit_stream *self, uint64_t value, unsigned bits) {
  self->pending |= value << self->pending_bits;
  self->pending_bits += bits;
  memcpy(self->at, &self->pending, sizeof self->pending);
  self->at += self->pending_bits / 8;
  self->pending >>= self->pending_bits & ~7U;
  self->pending_bits %= 8;
}

CP_INLINE void put(bit_stream *self, uint64_t value, unsigned bits) {
  if (bits > 32) put_short(self, value & UINT32_MAX, 32);
  put_short(self, bits > 32 ? value >> 32 : value, bits > 32 ? bits - 32 : bits);
}

CP_INLINE void end_byte(bit_stream *self) { put_short(self, 0, -self->pending_bits & 7); }

CP_INLINE void put_string(bit_stream *self, const node *column, cp_bytes text) {
  unsigned bits = column->coding.symbol_bits;
  if (bits == 8) {
    end_byte(self);
    cp_copy(self->at, text.data, text.size);
    self->at += text.size;
    return;
  }
  /* Always eight symbols, which takes no branch. A vector's bytes have slack past their end. */
  for (size_t first = 0; first < text.size; first += 8) {
    unsigned used = (unsigned)CP_MIN(text.size - first, 8U) * bits;
    uint64_t word = 0;
#pragma GCC unroll 8
    for (size_t i = 8; i-- > 0;) word = word << bits | column->symbols[text.data[first + i]];
    put_short(self, word & ((UINT64_C(1) << used) - 1), used);
  }
}

static void put_children(bit_stream *stream, const node *parent, size_t row);

CP_INLINE void put_nested(bit_stream *self, const node *column, size_t first, size_t end) {
  bit_stream copy = *self;
  for (size_t row = first; row < end; row++) put_children(&copy, column, row);
  *self = copy;
}

CP_INLINE void put_value(bit_stream *self, const node *column, size_t row) {
  const cp_vector *vector = column->vector;
  const cp_row_coding coding = column->coding;
  if (coding.has_nulls) {
    bool is_null = !cp_bit(vector->validity, row);
    put_short(self, is_null, 1);
    if (is_null) return;
  }
  if (column->layout == CP_LAYOUT_STRUCT) {
    put_nested(self, column, row, row + 1);
    return;
  }
  put(self, column->numbers[row] - coding.least, coding.bits);
  if (coding.is_wide) put(self, ((const uint64_t *)vector->values)[2 * row + 1], 64);
  if (coding.symbol_bits > 0) put_string(self, column, cp_vector_bytes(vector, row));
  if (column->layout == CP_LAYOUT_LIST)
    put_nested(self, column, (size_t)vector->offsets[row], (size_t)vector->offsets[row + 1]);
}

static void put_children(bit_stream *stream, const node *parent, size_t row) {
  bit_stream local = *stream;
  const node *end = parent + parent->size;
  for (const node *child = parent + 1; child < end; child += child->size)
    put_value(&local, child, row);
  *stream = local;
}

/* No value grows by more than a byte, or a string by more than two, and a row gains its size. */
static size_t most_packed_bytes(const packer *self) {
  const cp_vector *batch = self->nodes->vector;
  size_t bytes = cp_vector_size(batch) + (batch->length + 2) * CP_MAX_VARINT_SIZE;
  for (size_t i = 0; i < self->node_count; i++) bytes += 2 * self->nodes[i].vector->length;
  return bytes;
}

/* Most rows' sizes take one byte, so that much is left before each. */
static void put_row(bit_stream *self, const node *root, size_t row) {
  uint8_t *start = self->at++, size_bytes[CP_MAX_VARINT_SIZE];
  put_value(self, root, row);
  end_byte(self);
  size_t size = (size_t)(self->at - start) - 1;
  size_t width = (size_t)(cp_varint_put(size_bytes, size) - size_bytes);
  if (width > 1) memmove(start + width, start + 1, size);
  memcpy(start, size_bytes, width);
  self->at = start + width + size;
}

static CP_STATUS pack(packer *self, const cp_vector *batch, cp_buffer *out, size_t *head_end,
                      cpaimon_error *error) {
  self->nodes =
      CP_TRY_ALLOC(CP_ARENA_NEW(&self->arena, node, cp_type_node_count(batch->type)), error);
  CP_TRY(add_nodes(self, batch, error));
  CP_TRY(cp_buffer_check(&self->tables, error));
  size_t pages = (batch->length + CP_ROWS_PER_PAGE - 1) / CP_ROWS_PER_PAGE,
         most = most_packed_bytes(self);
  size_t offsets_at = sizeof(cp_rows_header) + self->node_count * sizeof(cp_row_coding);
  size_t tables_at = offsets_at + (pages + 1) * sizeof(uint32_t),
         head_size = tables_at + self->tables.size;
  if (head_size + most > UINT32_MAX)
    return cp_fail(error, CPAIMON_OVER_LIMIT, "a row is past the limit of 4 GB");
  *head_end = out->size + head_size;
  uint8_t *head = (uint8_t *)CP_TRY_ALLOC(cp_buffer_extend(out, head_size + most), error),
          *body = head + head_size;
  memcpy(head, &(cp_rows_header){(uint32_t)batch->length, (uint32_t)self->node_count},
         sizeof(cp_rows_header));
  for (size_t i = 0; i < self->node_count; i++) {
    self->nodes[i].coding.table += (uint32_t)tables_at;
    memcpy(head + sizeof(cp_rows_header) + i * sizeof(cp_row_coding), &self->nodes[i].coding,
           sizeof(cp_row_coding));
  }
  cp_copy(head + tables_at, self->tables.data, self->tables.size);
  bit_stream stream = {body};
  for (size_t page = 0, row = 0; page <= pages; page++) {
    memcpy(head + offsets_at + page * sizeof(uint32_t), &(uint32_t){(uint32_t)(stream.at - body)},
           sizeof(uint32_t));
    for (; row < CP_MIN(batch->length, (page + 1) * CP_ROWS_PER_PAGE); row++)
      put_row(&stream, self->nodes, row);
  }
  cp_buffer_truncate(out, *head_end + (size_t)(stream.at - body));
  return CPAIMON_OK;
}

cpaimon_status cp_rows_pack(const cp_vector *batch, cp_buffer *out, size_t *head_end,
                            cpaimon_error *error) {
  packer self = {0};
  cpaimon_status status = pack(&self, batch, out, head_end, error);
  for (size_t i = 0; i < self.node_count; i++) cp_free(self.nodes[i].numbers);
  cp_buffer_destroy(&self.tables);
  cp_arena_destroy(&self.arena);
  return status;
}
