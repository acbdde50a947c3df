#include "read/window.h"

#include <stdlib.h>

#include "column/copy.h"
#include "merge/ordering.h"
#include "read/merging.h"

int cp_compare_keys(const cp_record_order *order, cp_record a, cp_record b) {
  int result = 0;
  for (size_t i = 0; result == 0 && i < order->reading->merging->key_count; i++) {
    result = cp_vector_compare(&a.ordered->children[i], a.row, &b.ordered->children[i], b.row);
  }
  return result;
}

size_t cp_first_key_above(const cp_record_order *order, cp_record first, size_t end,
                          cp_record bound) {
  while (first.row < end) {
    cp_record middle = {first.ordered, first.row + (end - first.row) / 2};
    if (cp_compare_keys(order, middle, bound) <= 0) {
      first.row = middle.row + 1;
    } else {
      end = middle.row;
    }
  }
  return end;
}

static cpaimon_status apply_lookup_rule(cp_window *window, cp_memory *memory,
                                        cpaimon_error *error) {
  int32_t *levels = cp_alloc_array(memory, window->ordered.length, sizeof *levels);
  if (levels == NULL) return cp_fail_no_memory(error);
  int32_t *next = levels;
  for (size_t i = 0; i < window->piece_count; i++) {
    const cp_piece *piece = &window->pieces[i];
    int32_t level = piece->segment->file->meta.level;
    for (size_t j = 0; j < piece->rows.count; j++) *next++ = level;
  }
  cpaimon_status status = cp_groups_keep_lowest_level(&window->groups, levels, memory, error);
  cp_free(levels);
  return status;
}

cpaimon_status cp_window_order(cp_window *window, const cp_record_order *order,
                               cpaimon_error *error) {
  const cp_merging *merging = order->reading->merging;
  cp_memory *memory = order->reading->memory;
  uint32_t *starts = cp_alloc_zeroed(memory, window->piece_count + 1, sizeof *starts);
  if (starts == NULL) return cp_fail_no_memory(error);
  for (size_t i = 0; i < window->piece_count; i++) {
    starts[i + 1] = starts[i] + (uint32_t)window->pieces[i].rows.count;
  }
  const cp_vector *columns = window->ordered.children;
  cp_records records = {
      .keys = {columns, merging->key_count, false},
      .sequence_fields = {columns + merging->key_count, merging->sequence_count,
                          merging->is_descending},
      .sequence_numbers = order->numbers_at < 0 ? NULL : columns[order->numbers_at].values,
      .kinds = order->kinds_at < 0 ? NULL : columns[order->kinds_at].values,
      .run_starts = starts,
      .run_count = window->piece_count};
  cpaimon_status status = cp_groups_create(&records, memory, &window->groups, error);
  cp_free(starts);
  if (status == CPAIMON_CORRUPT) {
    cp_error_prefix(error, "merging %s with the files that overlap it",
                    window->pieces[0].segment->file->location);
  }
  CP_TRY(status);
  return order->has_deeper_levels ? apply_lookup_rule(window, memory, error) : CPAIMON_OK;
}

/* The position of the selected row that has `rank` others before it. */
static size_t position_of(const cp_selection *rows, size_t rank) {
  if (rows->bits == NULL) return rank;
  size_t position = cp_bits_find(rows->bits, 0, rows->span, true);
  for (; rank > 0; rank--) position = cp_bits_find(rows->bits, position + 1, rows->span, true);
  return position;
}

static cpaimon_status slice_piece(const cp_piece *piece, size_t first, size_t count, cp_piece *out,
                                  cpaimon_error *error) {
  size_t start = position_of(&piece->rows, first);
  size_t span = position_of(&piece->rows, first + count - 1) + 1 - start;
  *out = (cp_piece){piece->run,
                    cp_segment_retain(piece->segment),
                    {piece->rows.first + (int64_t)start, span, NULL, count}};
  if (count == span) return CPAIMON_OK;
  CP_TRY(cp_reserve(piece->segment->context.memory, &out->bits, 0, cp_bits_bytes(span), error));
  cp_bits_copy(out->bits, 0, piece->rows.bits, start, span);
  out->rows.bits = out->bits;
  return CPAIMON_OK;
}

static cp_record key_of_group(const cp_window *window, size_t group) {
  return (cp_record){&window->ordered, window->groups.records[window->groups.starts[group]]};
}

cpaimon_status cp_window_slice(const cp_window *window, const cp_record_order *order, size_t first,
                               size_t count, cp_window *out, cpaimon_error *error) {
  const cp_vector *ordered = &window->ordered;
  out->pieces = calloc(window->piece_count, sizeof *out->pieces);
  if (out->pieces == NULL) return cp_fail_no_memory(error);
  CP_TRY(cp_vector_init(&out->ordered, ordered->type, ordered->memory, error));
  for (size_t i = 0, end = 0; i < window->piece_count; i++) {
    size_t start = end;
    end += window->pieces[i].rows.count;
    cp_record from = {ordered, start};
    if (first > 0) from.row = cp_first_key_above(order, from, end, key_of_group(window, first - 1));
    size_t records =
        cp_first_key_above(order, from, end, key_of_group(window, first + count - 1)) - from.row;
    if (records == 0) continue;
    CP_TRY(slice_piece(&window->pieces[i], from.row - start, records,
                       &out->pieces[out->piece_count++], error));
    CP_TRY(cp_vector_append_range(&out->ordered, ordered, from.row, records, error));
  }
  if (out->piece_count > 0) return cp_window_order(out, order, error);
  return cp_fail(error, CPAIMON_CORRUPT, "a data file's keys are not in order");
}

void cp_window_destroy(cp_window *window) {
  for (size_t i = 0; i < window->piece_count; i++) {
    cp_free(window->pieces[i].bits);
    cp_segment_release(window->pieces[i].segment);
  }
  free(window->pieces);
  cp_vector_destroy(&window->ordered);
  cp_groups_destroy(&window->groups);
  *window = (cp_window){0};
}
