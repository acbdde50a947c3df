#include "format/orc/decode/cursor.h"

#include <stdlib.h>

#include "format/orc/decode/seek.h"
#include "format/orc/metadata/types.h"

/* The most that is reserved on the word of a file's statistics alone. */
enum { MOST_PRESIZED_BYTES = 16 << 20, MOST_PRESIZED_ELEMENTS = 1 << 20 };

typedef struct top_column {
  const cp_field *field;
  cp_orc_column column;
  int64_t next_row; /* Within the stripe. */
} top_column;

typedef struct orc_cursor {
  cp_file_cursor base;
  cp_orc_stripe_reader reader;
  int64_t first_row;
  /* For `match` and `number`. */
  cp_vector candidates;
  const cp_filter *tested_filter;
  uint64_t *matching_entries;
  uint32_t *numbers_by_entry;
  size_t column_count;
  top_column columns[];
} orc_cursor;

static CP_STATUS move_to(top_column *top, int64_t row, cpaimon_error *error) {
  int64_t group_rows = top->column.reader->file->group_rows;
  if (group_rows > 0 && row - row % group_rows > top->next_row) {
    bool has_moved;
    CP_TRY(cp_orc_column_seek(&top->column, (size_t)(row / group_rows), &has_moved, error));
    if (has_moved) top->next_row = row - row % group_rows;
  }
  CP_TRY(cp_orc_column_skip(&top->column, (uint64_t)(row - top->next_row), error));
  top->next_row = row;
  return CPAIMON_OK;
}

/* Copies the bits of one step from `at` on, and gives their number. It ends before a long gap,
 * which is cheaper to skip than to decode. */
static size_t take_step(const cp_selection *rows, size_t at, uint64_t *bits) {
  size_t most = CP_MIN(rows->span - at, (size_t)CP_ORC_STEP);
  size_t size = 0;
  while (size < most) {
    size_t count = CP_MIN(most - size, (size_t)64);
    bits[size / 64] = cp_bits_load(rows->bits, at + size, count);
    if (bits[size / 64] == 0) break;
    size += count;
  }
  return size == CP_ORC_STEP ? size : cp_bits_trim(bits, size);
}

static CP_STATUS read_column(const orc_cursor *cursor, top_column *top, const cp_selection *rows,
                             cp_vector *out, cpaimon_error *error) {
  uint64_t bits[CP_ORC_STEP_WORDS];
  for (size_t at = 0, size; at < rows->span; at += size) {
    if (rows->bits != NULL) at = cp_bits_find(rows->bits, at, rows->span, true);
    if (at == rows->span) break;
    size = rows->bits != NULL ? take_step(rows, at, bits)
                              : CP_MIN(rows->span - at, (size_t)CP_ORC_STEP);
    CP_TRY(move_to(top, rows->first - cursor->first_row + (int64_t)at, error));
    CP_TRY(
        cp_orc_column_read(&top->column, size, NULL, rows->bits != NULL ? bits : NULL, out, error));
    top->next_row += (int64_t)size;
  }
  return CPAIMON_OK;
}

/* Makes room for `fraction` of the file's values at once, so that the vectors need not grow. */
static CP_STATUS presize(const cp_orc_column *column, size_t rows, double fraction, cp_vector *out,
                         cpaimon_error *error) {
  CP_TRY(cp_vector_reserve(out, rows, error));
  if (column->stored == NULL) return CPAIMON_OK;
  if (cp_type_layout(out->type) == CP_LAYOUT_BYTES) {
    double size = (double)column->stored->string_bytes * fraction;
    return cp_vector_expect_strings(out, rows, (size_t)CP_MIN(size, MOST_PRESIZED_BYTES), error);
  }
  for (size_t i = 0; i < column->child_count; i++) {
    const cp_orc_column *child = &column->children[i];
    if (cp_type_layout(out->type) == CP_LAYOUT_LIST) {
      double elements = (double)child->stored->value_count * fraction * 1.03 + 64;
      rows = (size_t)CP_MIN(elements, MOST_PRESIZED_ELEMENTS);
    }
    CP_TRY(presize(child, rows, fraction, &out->children[i], error));
  }
  return CPAIMON_OK;
}

static CP_STATUS make_scratch(orc_cursor *cursor, cpaimon_error *error) {
  return cp_reserve(cursor->reader.context->memory, &cursor->reader.scratch, 0,
                    sizeof(cp_orc_scratch), error);
}

static CP_STATUS read_rows(cp_file_cursor *base, const cp_selection *rows, cp_vector *out,
                           cpaimon_error *error) {
  orc_cursor *cursor = (orc_cursor *)base;
  if (rows->count == 0) return CPAIMON_OK;
  CP_TRY(make_scratch(cursor, error));
  double fraction = (double)rows->count / (double)cp_orc_file_rows(cursor->reader.file);
  for (size_t i = 0; i < cursor->column_count; i++) {
    top_column *top = &cursor->columns[i];
    CP_TRY(presize(&top->column, rows->count, fraction, &out[i], error));
    CP_TRY(cp_name_column(top->field, read_column(cursor, top, rows, &out[i], error), error));
  }
  return CPAIMON_OK;
}

static bool matches_null(void *unused, const cp_filter *leaf) {
  (void)unused;
  return leaf->op == CP_FILTER_IS_NULL;
}

/* `out` borrows the dictionary. */
static CP_STATUS load_entries(orc_cursor *cursor, cp_vector *out, cpaimon_error *error) {
  top_column *top = &cursor->columns[0];
  CP_TRY(make_scratch(cursor, error));
  CP_TRY(cp_orc_load_dictionary(&top->column, error));
  *out = top->column.dictionary->entries;
  out->type = top->field->type;
  return CPAIMON_OK;
}

static CP_STATUS test_entries(orc_cursor *cursor, const cp_filter *filter, cpaimon_error *error) {
  if (cursor->matching_entries != NULL && cursor->tested_filter == filter) return CPAIMON_OK;
  cp_vector entries;
  CP_TRY(load_entries(cursor, &entries, error));
  CP_TRY(cp_reserve(cursor->reader.context->memory, &cursor->matching_entries, 0,
                    cp_bits_bytes(entries.length), error));
  cursor->tested_filter = filter;
  cp_filter_evaluate_leaf(filter, &entries, cursor->matching_entries);
  return CPAIMON_OK;
}

static void match_entry_numbers(const orc_cursor *cursor, bool null_matches, uint64_t *matches) {
  const cp_vector *candidates = &cursor->candidates;
  const uint32_t *numbers = candidates->values;
  const uint64_t *validity = cp_vector_validity(candidates);
  for (size_t first = 0; first < candidates->length; first += 64) {
    uint64_t valid = cp_low_bits(candidates->length - first);
    if (validity != NULL) valid &= validity[first / 64];
    uint64_t word = null_matches ? ~valid : 0;
    for (; valid != 0; valid &= valid - 1) {
      int bit = __builtin_ctzll(valid);
      word |= (uint64_t)cp_bit(cursor->matching_entries, numbers[first + bit]) << bit;
    }
    matches[first / 64] = word;
  }
}

static bool has_dictionary(const orc_cursor *cursor) {
  return cursor->columns[0].column.decoder == &cp_orc_dictionary_decoder;
}

/* The rows' entry numbers if there is a dictionary, which must be loaded; else their values. */
static CP_STATUS read_candidates(orc_cursor *cursor, const cp_selection *rows,
                                 cpaimon_error *error) {
  top_column *top = &cursor->columns[0];
  if (cursor->candidates.type == NULL) {
    CP_TRY(cp_vector_init(&cursor->candidates,
                          has_dictionary(cursor) ? cp_type_of(CPAIMON_INT, true) : top->field->type,
                          cursor->reader.context->memory, error));
  }
  cp_vector_clear(&cursor->candidates);
  if (!has_dictionary(cursor)) return read_rows(&cursor->base, rows, &cursor->candidates, error);
  CP_TRY(cp_vector_reserve(&cursor->candidates, rows->count, error));
  top->column.decoder = &cp_orc_entry_number_decoder;
  cpaimon_status status = read_column(cursor, top, rows, &cursor->candidates, error);
  top->column.decoder = &cp_orc_dictionary_decoder;
  return cp_name_column(top->field, status, error);
}

static CP_STATUS match_rows(cp_file_cursor *base, const cp_selection *rows, const cp_filter *filter,
                            uint64_t *matches, cpaimon_error *error) {
  orc_cursor *cursor = (orc_cursor *)base;
  if (has_dictionary(cursor)) {
    CP_TRY(cp_name_column(cursor->columns[0].field, test_entries(cursor, filter, error), error));
  }
  CP_TRY(read_candidates(cursor, rows, error));
  if (has_dictionary(cursor)) {
    match_entry_numbers(cursor, cp_filter_may_match(filter, matches_null, NULL), matches);
  } else {
    cp_filter_evaluate_leaf(filter, &cursor->candidates, matches);
  }
  return CPAIMON_OK;
}

static CP_STATUS number_entries(orc_cursor *cursor, const cp_value_set *set, cpaimon_error *error) {
  cp_vector entries;
  CP_TRY(load_entries(cursor, &entries, error));
  cursor->numbers_by_entry = CP_TRY_ALLOC(
      cp_alloc_array(cursor->reader.context->memory, entries.length, sizeof(uint32_t)), error);
  cp_value_set_number(set, &entries, cursor->numbers_by_entry);
  return CPAIMON_OK;
}

static CP_STATUS number_rows(cp_file_cursor *base, const cp_selection *rows,
                             const cp_value_set *set, uint32_t *numbers, cpaimon_error *error) {
  orc_cursor *cursor = (orc_cursor *)base;
  if (has_dictionary(cursor) && cursor->numbers_by_entry == NULL) {
    CP_TRY(cp_name_column(cursor->columns[0].field, number_entries(cursor, set, error), error));
  }
  CP_TRY(read_candidates(cursor, rows, error));
  if (!has_dictionary(cursor)) {
    cp_value_set_number(set, &cursor->candidates, numbers);
    return CPAIMON_OK;
  }
  const uint32_t *entries = cursor->candidates.values;
  const uint64_t *validity = cp_vector_validity(&cursor->candidates);
  for (size_t row = 0; row < rows->count; row++) {
    bool is_null = validity != NULL && !cp_bit(validity, row);
    numbers[row] = is_null ? CP_NULL_NUMBER : cursor->numbers_by_entry[entries[row]];
  }
  return CPAIMON_OK;
}

static void close_cursor(cp_file_cursor *base) {
  orc_cursor *cursor = (orc_cursor *)base;
  for (size_t i = 0; i < cursor->column_count; i++) {
    cp_orc_column_destroy(&cursor->columns[i].column);
  }
  cp_vector_destroy(&cursor->candidates);
  cp_free(cursor->matching_entries);
  cp_free(cursor->numbers_by_entry);
  cp_free(cursor->reader.scratch);
  cp_arena_destroy(&cursor->reader.arena);
  free(cursor);
}

cpaimon_status cp_orc_open_cursor(const cp_file *file, const cp_file_context *context,
                                  const cp_column_request *request, cp_file_cursor **out,
                                  cpaimon_error *error) {
  const cp_orc_file *orc = (const cp_orc_file *)file;
  orc_cursor *cursor =
      CP_TRY_ALLOC(calloc(1, sizeof *cursor + request->field_count * sizeof(top_column)), error);
  cursor->base = (cp_file_cursor){
      .read = read_rows, .match = match_rows, .close = close_cursor, .number = number_rows};
  cursor->reader = (cp_orc_stripe_reader){orc, context, &orc->stripes[request->part]};
  cursor->first_row = file->part_starts[request->part];
  cursor->column_count = request->field_count;
  cpaimon_status status = CPAIMON_OK;
  for (size_t i = 0; i < request->field_count; i++) {
    top_column *top = &cursor->columns[i];
    top->field = &request->fields[i];
    const cp_orc_type *stored = cp_orc_find_field(orc, context, orc->types, top->field->name);
    status = stored == NULL ? cp_fail(error, CPAIMON_CORRUPT, "the file does not have it")
                            : cp_orc_column_open(&top->column, &cursor->reader, stored,
                                                 top->field->type, error);
    CP_TRY_OR(fail, cp_name_column(top->field, status, error));
  }
  *out = &cursor->base;
  return CPAIMON_OK;

fail:
  close_cursor(&cursor->base);
  return status;
}

cpaimon_status cp_orc_index_ranges(const cp_file *file, const cp_file_context *context,
                                   const cp_column_request *request, cp_byte_ranges *out,
                                   cpaimon_error *error) {
  cp_file_cursor *base;
  CP_TRY(cp_orc_open_cursor(file, context, request, &base, error));
  orc_cursor *cursor = (orc_cursor *)base;
  cpaimon_status status = CPAIMON_OK;
  for (size_t i = 0; status == CPAIMON_OK && i < cursor->column_count; i++) {
    status = cp_orc_column_index_ranges(&cursor->columns[i].column, out, error);
  }
  close_cursor(base);
  return status;
}

/* The groups that hold any of `rows`. */
static CP_STATUS find_groups(const orc_cursor *cursor, const cp_row_ranges *rows,
                             cp_row_ranges *out, cpaimon_error *error) {
  int64_t group_rows = cursor->reader.file->group_rows;
  for (size_t i = 0; i < rows->count; i++) {
    int64_t first = CP_MAX(rows->items[i].first - cursor->first_row, 0);
    int64_t end = CP_MIN(rows->items[i].end - cursor->first_row, cursor->reader.stripe->rows);
    if (first >= end) continue;
    CP_TRY(cp_row_ranges_add(out, first / group_rows, (end - 1) / group_rows + 1, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_orc_cursor_ranges(const cp_file *file, const cp_file_context *context,
                                    const cp_column_request *request, cp_byte_ranges *out,
                                    cpaimon_error *error) {
  cp_file_cursor *base;
  CP_TRY(cp_orc_open_cursor(file, context, request, &base, error));
  orc_cursor *cursor = (orc_cursor *)base;
  size_t group_count = cp_orc_group_count(cursor->reader.file, cursor->reader.stripe);
  cp_row_ranges groups = {0};
  cpaimon_status status = CPAIMON_OK;
  bool is_narrow = request->rows != NULL && group_count > 1;
  if (is_narrow) CP_TRY_OR(done, find_groups(cursor, request->rows, &groups, error));
  is_narrow = is_narrow && (size_t)cp_row_ranges_rows(&groups) < group_count;
  for (size_t i = 0; i < cursor->column_count; i++) {
    cp_orc_column *column = &cursor->columns[i].column;
    if (group_count > 1) CP_TRY_OR(done, cp_orc_column_index_ranges(column, out, error));
    CP_TRY_OR(done, cp_orc_column_ranges(column, is_narrow ? &groups : NULL, out, error));
  }
done:
  cp_row_ranges_destroy(&groups);
  close_cursor(base);
  return status;
}

/* The bytes that all of a column's values take in vectors. */
static double total_bytes(const cp_orc_type *stored) {
  double bytes = (double)stored->string_bytes +
                 (double)stored->value_count * (stored->kind == CP_ORC_DECIMAL ? 16 : 8);
  for (size_t i = 0; i < stored->child_count; i++) bytes += total_bytes(stored->children[i]);
  return bytes;
}

size_t cp_orc_row_bytes(const cp_file *file, const cp_file_context *context,
                        const cp_column_request *request) {
  const cp_orc_file *orc = (const cp_orc_file *)file;
  double bytes = 0;
  for (size_t i = 0; i < request->field_count; i++) {
    const cp_orc_type *stored =
        cp_orc_find_field(orc, context, orc->types, request->fields[i].name);
    double average = stored == NULL ? 0 : total_bytes(stored) / (double)(cp_orc_file_rows(orc) + 1);
    bytes += CP_MAX(average, 8);
  }
  return (size_t)CP_MIN(bytes, INT32_MAX);
}
