#include "format/parquet/prune/match.h"

typedef struct match_call {
  cp_pq_matcher *matcher;
  const cp_pq_conversion *conversion;
  cp_vector column; /* Holds a step of values, or the dictionary. */
  /* One of these two pairs is set. */
  const cp_filter *filter;
  uint64_t *matches;
  const cp_value_set *set;
  uint32_t *numbers;
  size_t done;
} match_call;

static CP_STATUS test_entries(match_call *call, const cp_pq_dictionary *dictionary,
                              cpaimon_error *error) {
  cp_pq_matcher *matcher = call->matcher;
  cp_memory *memory = call->column.memory;
  cp_vector_clear(&call->column);
  cpaimon_status status =
      cp_pq_append_dictionary(dictionary, call->conversion, &call->column, error);
  matcher->is_by_value = status == CPAIMON_BAD_VALUE;
  if (status != CPAIMON_OK) return matcher->is_by_value ? CPAIMON_OK : status;
  CP_TRY(cp_vector_append_nulls(&call->column, 1, error));

  size_t count = call->column.length;
  CP_TRY(cp_reserve(memory, &matcher->results, 0, count * sizeof *matcher->results, error));
  if (call->set != NULL) {
    cp_value_set_number(call->set, &call->column, matcher->results);
    matcher->question = call->set;
    return CPAIMON_OK;
  }
  uint64_t *bits = CP_TRY_ALLOC(cp_alloc(memory, cp_bits_bytes(count)), error);
  cp_filter_evaluate_leaf(call->filter, &call->column, bits);
  for (size_t i = 0; i < count; i++) matcher->results[i] = cp_bit(bits, i);
  matcher->question = call->filter;
  cp_free(bits);
  return CPAIMON_OK;
}

static CP_STATUS match_indices(const match_call *call, cp_pq_values *values, const cp_pq_take *take,
                               uint64_t *matches, cpaimon_error *error) {
  const cp_pq_loops *loops = cp_pq_best_loops();
  const uint32_t *by_entry = call->matcher->results;
  _Alignas(64) uint32_t indices[CP_PQ_STEP_ROOM];
  _Alignas(64) uint32_t results[CP_PQ_STEP_ROOM];
  uint64_t of_values[CP_PQ_STEP_WORDS + 1] = {0};
  size_t count = take->wanted_count;
  CP_TRY(cp_pq_take_indices(values, take, indices, error));
  loops->look_up(results, by_entry, values->dictionary->count, indices, count);
  memset(results + count, 0, (0 - count) % 64 * sizeof *results);
  loops->mark_at_least(take->validity == NULL ? matches : of_values, results, count, 1);
  if (take->validity == NULL) return CPAIMON_OK;
  memcpy(matches, take->validity, cp_bits_bytes(take->rows));
  cp_bits_refine(matches, take->rows, of_values);
  if (by_entry[values->dictionary->count] != 0) {
    for (size_t i = 0; i < cp_bits_words(take->rows); i++) matches[i] |= ~take->validity[i];
  }
  return CPAIMON_OK;
}

static CP_STATUS match_step(void *context, cp_pq_values *values, const cp_pq_take *take,
                            cpaimon_error *error) {
  match_call *call = context;
  cp_pq_matcher *matcher = call->matcher;
  uint64_t matches[CP_PQ_STEP_WORDS + CP_BLOCK_SLACK / 8];
  bool has_indices = values->form == CP_PQ_FORM_INDICES;
  if (has_indices && !matcher->is_by_value && matcher->question != call->filter) {
    CP_TRY(test_entries(call, values->dictionary, error));
  }
  if (has_indices && !matcher->is_by_value) {
    CP_TRY(match_indices(call, values, take, matches, error));
  } else {
    cp_vector_clear(&call->column);
    CP_TRY(cp_pq_append_values(values, call->conversion, take, &call->column, error));
    cp_filter_evaluate_leaf(call->filter, &call->column, matches);
  }
  cp_bits_copy(call->matches, call->done, matches, 0, take->rows);
  call->done += take->rows;
  return CPAIMON_OK;
}

static CP_STATUS number_indices(const match_call *call, cp_pq_values *values,
                                const cp_pq_take *take, uint32_t *numbers, cpaimon_error *error) {
  _Alignas(64) uint32_t indices[CP_PQ_STEP_ROOM];
  _Alignas(64) uint32_t results[CP_PQ_STEP_ROOM];
  CP_TRY(cp_pq_take_indices(values, take, indices, error));
  cp_pq_best_loops()->look_up(results, call->matcher->results, values->dictionary->count, indices,
                              take->wanted_count);
  if (take->validity == NULL) {
    memcpy(numbers, results, take->rows * sizeof *numbers);
    return CPAIMON_OK;
  }
  for (size_t row = 0, next = 0; row < take->rows; row++) {
    numbers[row] = cp_bit(take->validity, row) ? results[next++] : CP_NULL_NUMBER;
  }
  return CPAIMON_OK;
}

static CP_STATUS number_step(void *context, cp_pq_values *values, const cp_pq_take *take,
                             cpaimon_error *error) {
  match_call *call = context;
  const cp_pq_matcher *matcher = call->matcher;
  uint32_t *numbers = call->numbers + call->done;
  call->done += take->rows;
  if (values->form == CP_PQ_FORM_INDICES && !matcher->is_by_value) {
    if (matcher->question != call->set) CP_TRY(test_entries(call, values->dictionary, error));
    if (!matcher->is_by_value) return number_indices(call, values, take, numbers, error);
  }
  cp_vector_clear(&call->column);
  CP_TRY(cp_pq_append_values(values, call->conversion, take, &call->column, error));
  cp_value_set_number(call->set, &call->column, numbers);
  return CPAIMON_OK;
}

static CP_STATUS run_call(match_call *call, cp_pq_chunk_reader *reader,
                          const cp_pq_binding *binding, const cp_selection *rows,
                          cpaimon_error *error) {
  cpaimon_status status = cp_vector_init(&call->column, binding->conversion.type,
                                         reader->column.context->memory, error);
  if (status == CPAIMON_OK) {
    status = cp_pq_visit_leaf(reader, binding, rows, call->set != NULL ? number_step : match_step,
                              call, error);
  }
  cp_vector_destroy(&call->column);
  return status;
}

cpaimon_status cp_pq_match(cp_pq_matcher *matcher, cp_pq_chunk_reader *reader,
                           const cp_pq_binding *binding, const cp_selection *rows,
                           const cp_filter *filter, uint64_t *matches, cpaimon_error *error) {
  match_call call = {matcher, &binding->conversion, .filter = filter, .matches = matches};
  return run_call(&call, reader, binding, rows, error);
}

cpaimon_status cp_pq_number(cp_pq_matcher *matcher, cp_pq_chunk_reader *reader,
                            const cp_pq_binding *binding, const cp_selection *rows,
                            const cp_value_set *set, uint32_t *numbers, cpaimon_error *error) {
  match_call call = {matcher, &binding->conversion, .set = set, .numbers = numbers};
  return run_call(&call, reader, binding, rows, error);
}
