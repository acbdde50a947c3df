#include "read/file/tuple_test.h"

#include "format/parquet/decode/loops.h"
#include "read/file/file_columns.h"
#include "read/file/piecewise.h"

/* Decoding scattered rows costs more for each, so it pays only once this few are left. */
enum { NARROW_BELOW_ONE_IN = 4 };

/* The rows that may still equal a tuple. */
typedef struct candidates {
  cp_selection rows;
  uint32_t *codes;   /* For each, the digits so far. 0 once a value is in no tuple. */
  uint32_t *numbers; /* For each, the number of the column at hand. */
  uint64_t *kept;    /* Scratch: a bit for each. */
  uint64_t *in_span; /* Backs `rows` once they are narrowed. */
} candidates;

static CP_STATUS number_rows(cp_columns *columns, const cp_table_column *column, cp_memory *memory,
                             candidates *left, cpaimon_error *error) {
  bool has_numbered;
  CP_TRY(cp_file_columns_number(columns, &column->values, &left->rows, left->numbers, &has_numbered,
                                error));
  if (has_numbered) return CPAIMON_OK;
  cp_vector values;
  CP_TRY(cp_vector_init(&values, cp_filter_type(column->leaf), memory, error));
  if (left->rows.count > 1) cp_vector_limit_bytes(&values, CP_MOST_COLUMN_BYTES);
  cpaimon_status status = columns->read(columns, &left->rows, &values, error);
  if (status == CPAIMON_OK) cp_value_set_number(&column->values, &values, left->numbers);
  cp_vector_destroy(&values);
  return status;
}

/* Returns how many codes are not 0. */
static size_t add_digits(uint32_t *restrict codes, const uint32_t *restrict numbers, size_t count,
                         uint32_t radix) {
  uint32_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t is_listed = (codes[i] != 0) & (numbers[i] != CP_UNLISTED);
    codes[i] = (codes[i] * radix + numbers[i]) & (0 - is_listed);
    listed += is_listed;
  }
  return listed;
}

static size_t count_listed(const uint32_t *codes, size_t count) {
  uint32_t listed = 0;
  for (size_t i = 0; i < count; i++) listed += codes[i] != 0;
  return listed;
}

/* Bit n of `mask` is for the n-th row that the test was given, and is set for the candidates. */
static void narrow(candidates *left, uint64_t *mask, size_t mask_count) {
  cp_selection *rows = &left->rows;
  memset(left->codes + rows->count, 0, (0 - rows->count) % 64 * sizeof *left->codes);
  cp_pq_best_loops()->mark_at_least(left->kept, left->codes, rows->count, 1);
  size_t count = 0;
  for (size_t i = 0; i < cp_bits_words(rows->count); i++) {
    for (uint64_t word = left->kept[i]; word != 0; word &= word - 1) {
      left->codes[count++] = left->codes[64 * i + (size_t)__builtin_ctzll(word)];
    }
  }
  if (rows->bits == NULL) {
    cp_bits_fill(left->in_span, 0, rows->span, true);
  } else if (rows->bits != left->in_span) {
    memcpy(left->in_span, rows->bits, cp_bits_bytes(rows->span));
  }
  cp_bits_refine(left->in_span, rows->span, left->kept);
  cp_bits_refine(mask, mask_count, left->kept);
  *rows = (cp_selection){rows->first, rows->span, left->in_span, count};
}

static void look_up(const cp_tuple_table *table, const candidates *left) {
  for (size_t first = 0; first < left->rows.count; first += 64) {
    const uint32_t *codes = left->codes + first;
    uint64_t word = 0;
    for (size_t i = CP_MIN(left->rows.count - first, 64); i-- > 0;) {
      word = 2 * word + cp_bit(table->bits, codes[i]);
    }
    left->kept[first / 64] = word;
  }
}

static CP_STATUS find_tuples(cp_tuple_test *test, const cp_tuple_table *table,
                             cp_segment_reader *reader, candidates *left, uint64_t *found,
                             cpaimon_error *error) {
  size_t given = left->rows.count;
  memset(found, 0, cp_bits_bytes(given));
  cp_bits_fill(found, 0, given, true);
  for (size_t i = 0; i < table->width && left->rows.count > 0; i++) {
    const cp_table_column *column = &table->columns[i];
    if (test->columns[i] == NULL) {
      CP_TRY(reader->methods->open_columns(reader, column->leaf->path[0], 1, &test->columns[i],
                                           error));
    }
    CP_TRY(number_rows(test->columns[i], column, reader->segment->context.memory, left, error));
    size_t count = left->rows.count, listed;
    if (i == 0) {
      uint32_t *spare = left->codes;
      left->codes = left->numbers;
      left->numbers = spare;
      listed = count_listed(left->codes, count);
    } else {
      listed = add_digits(left->codes, left->numbers, count, column->radix);
    }
    if (listed * NARROW_BELOW_ONE_IN < count) narrow(left, found, given);
  }
  look_up(table, left);
  cp_bits_refine(found, given, left->kept);
  return CPAIMON_OK;
}

cpaimon_status cp_tuple_test_match(cp_tuple_test *test, const cp_tuple_table *table,
                                   cp_segment_reader *reader, const cp_selection *rows,
                                   uint64_t *matches, cpaimon_error *error) {
  size_t words = cp_bits_words(rows->count), span_words = cp_bits_words(rows->span);
  size_t code_words = 32 * words;
  uint64_t *block = CP_TRY_ALLOC(cp_alloc_array(reader->segment->context.memory,
                                                2 * code_words + words + span_words, sizeof *block),
                                 error);
  candidates left = {*rows, (uint32_t *)block, (uint32_t *)(block + code_words),
                     block + 2 * code_words, block + 2 * code_words + words};
  memset(left.kept, 0, (words + span_words) * sizeof *block);
  cpaimon_status status = find_tuples(test, table, reader, &left, matches, error);
  cp_free(block);
  if (status != CPAIMON_OK || !table->is_negated) return status;
  for (size_t i = 0; i < words; i++) matches[i] ^= cp_low_bits(rows->count - 64 * i);
  return CPAIMON_OK;
}

void cp_tuple_test_close(cp_tuple_test *test) {
  for (size_t i = 0; i < CP_MOST_TABLE_COLUMNS; i++) cp_columns_close(test->columns[i]);
  *test = (cp_tuple_test){0};
}
