#include "read/merge/window.h"

#include <stdlib.h>

#include "column/vector/copy.h"
#include "merge/ordering.h"
#include "read/merge/merge_columns.h"

cpaimon_status cp_window_apply_lookup_rule(cp_window *window, const cp_record_order *order,
                                           cpaimon_error *error) {
  bool merges_lone = order->read_context->spec.merges_lone_records;
  if (!order->has_deeper_levels && !merges_lone) return CPAIMON_OK;
  cp_memory *memory = order->read_context->memory;
  int32_t *levels =
      CP_TRY_ALLOC(cp_alloc_array(memory, window->ordered.length, sizeof *levels), error);
  int32_t *next = levels;
  for (size_t i = 0; i < window->piece_count; i++) {
    const cp_piece *piece = &window->pieces[i];
    int32_t level = piece->segment->file->meta.level;
    for (size_t j = 0; j < piece->rows.count; j++) *next++ = level;
  }
  cpaimon_status status =
      cp_groups_keep_lowest_level(&window->groups, levels, merges_lone, memory, error);
  cp_free(levels);
  return status;
}

cpaimon_status cp_window_group(cp_window *window, const cp_record_order *order,
                               cpaimon_error *error) {
  const cp_merge_columns *merge_columns = order->read_context->merge_columns;
  cp_memory *memory = order->read_context->memory;
  uint32_t *starts =
      CP_TRY_ALLOC(cp_alloc_zeroed(memory, window->piece_count + 1, sizeof *starts), error);
  for (size_t i = 0; i < window->piece_count; i++) {
    starts[i + 1] = starts[i] + (uint32_t)window->pieces[i].rows.count;
  }
  const cp_vector *columns = window->ordered.children;
  cp_records records = {
      .keys = {columns, merge_columns->key_count, false},
      .sequence_fields = {columns + merge_columns->key_count, merge_columns->sequence_count,
                          merge_columns->is_descending},
      .sequence_numbers = order->numbers_at < 0 ? NULL : columns[order->numbers_at].values,
      .kinds = order->kinds_at < 0 ? NULL : columns[order->kinds_at].values,
      .run_starts = starts,
      .run_count = window->piece_count,
      .needs_only_newest = order->needs_only_newest};
  cp_groups_destroy(&window->groups);
  cpaimon_status status = cp_groups_create(&records, memory, &window->groups, error);
  cp_free(starts);
  return status;
}

cpaimon_status cp_window_count_records(const cp_window *window, size_t end, size_t *counts,
                                       cpaimon_error *error) {
  const cp_groups *groups = &window->groups;
  uint8_t *is_in =
      CP_TRY_ALLOC(cp_alloc_zeroed(window->ordered.memory, window->ordered.length, 1), error);
  for (size_t i = 0; i < groups->starts[end]; i++) is_in[groups->records[i]] = 1;
  for (size_t i = 0, record = 0; i < window->piece_count; i++) {
    counts[i] = 0;
    for (size_t left = window->pieces[i].rows.count; left > 0; left--) counts[i] += is_in[record++];
  }
  cp_free(is_in);
  return CPAIMON_OK;
}

/* The position of the selected row that has `rank` others before it. */
static size_t position_of(const cp_selection *rows, size_t rank) {
  if (rows->bits == NULL) return rank;
  size_t position = cp_bits_find(rows->bits, 0, rows->span, true);
  for (; rank > 0; rank--) position = cp_bits_find(rows->bits, position + 1, rows->span, true);
  return position;
}

static CP_STATUS slice_piece(const cp_piece *piece, size_t first, size_t count, cp_piece *out,
                             cpaimon_error *error) {
  size_t start = position_of(&piece->rows, first);
  size_t span = position_of(&piece->rows, first + count - 1) + 1 - start;
  *out = (cp_piece){piece->run,
                    CP_RETAIN(piece->segment),
                    {piece->rows.first + (int64_t)start, span, NULL, count}};
  if (count == span) return CPAIMON_OK;
  CP_TRY(cp_reserve(piece->segment->context.memory, &out->bits, 0, cp_bits_bytes(span), error));
  cp_bits_copy(out->bits, 0, piece->rows.bits, start, span);
  out->rows.bits = out->bits;
  return CPAIMON_OK;
}

/* Takes from each piece its records from `firsts` up to `ends`. */
static CP_STATUS take_records(const cp_window *window, const size_t *firsts, const size_t *ends,
                              cp_window *out, cpaimon_error *error) {
  const cp_vector *ordered = &window->ordered;
  out->pieces = CP_TRY_ALLOC(calloc(window->piece_count, sizeof *out->pieces), error);
  CP_TRY(cp_vector_init(&out->ordered, ordered->type, ordered->memory, error));
  for (size_t i = 0, start = 0; i < window->piece_count; start += window->pieces[i++].rows.count) {
    size_t count = ends[i] - firsts[i];
    if (count == 0) continue;
    CP_TRY(
        slice_piece(&window->pieces[i], firsts[i], count, &out->pieces[out->piece_count++], error));
    CP_TRY(cp_vector_append_range(&out->ordered, ordered, start + firsts[i], count, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_window_slice(const cp_window *window, const cp_record_order *order, size_t first,
                               size_t count, cp_window *out, cpaimon_error *error) {
  cpaimon_status status;
  size_t *firsts = CP_TRY_ALLOC(calloc(2 * window->piece_count, sizeof *firsts), error);
  size_t *ends = firsts + window->piece_count;
  CP_TRY_OR(done, cp_window_count_records(window, first, firsts, error));
  CP_TRY_OR(done, cp_window_count_records(window, first + count, ends, error));
  CP_TRY_OR(done, take_records(window, firsts, ends, out, error));
  CP_TRY_OR(done, cp_window_group(out, order, error));
  status = cp_window_apply_lookup_rule(out, order, error);

done:
  free(firsts);
  return status;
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
