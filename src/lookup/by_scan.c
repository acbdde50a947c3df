#include "lookup/by_scan.h"

#include "column/vector/copy.h"
#include "cpaimon/predicate.h"

static cpaimon_literal literal_of(const cp_type *type, const cp_value *value) {
  if (cp_type_is_float(type)) return cpaimon_literal_double(value->real);
  if (cp_type_is_string(type))
    return cpaimon_literal_string((const char *)value->bytes.data, value->bytes.size);
  if (cp_type_layout(type) == CP_LAYOUT_BYTES)
    return cpaimon_literal_binary(value->bytes.data, value->bytes.size);
  if (cp_type_is_timestamp(type)) {
    int64_t ticks = cp_type_ticks_per_second(type);
    return cpaimon_literal_timestamp(value->integer / ticks,
                                     value->integer % ticks * (1000000000 / ticks));
  }
  switch (type->kind) {
    case CPAIMON_BOOLEAN: return cpaimon_literal_boolean(value->integer != 0);
    case CPAIMON_DECIMAL:
      return cpaimon_literal_decimal((int64_t)(value->decimal >> 64), (uint64_t)value->decimal,
                                     type->scale);
    case CPAIMON_DATE: return cpaimon_literal_date((int32_t)value->integer);
    case CPAIMON_TIME: return cpaimon_literal_time(value->integer * 1000000);
    default: return cpaimon_literal_integer(value->integer);
  }
}

static cpaimon_predicate *predicate_of(const cp_type *row, const cp_value *key) {
  cpaimon_predicate *all = cpaimon_predicate_constant(true);
  for (size_t i = 0; i < row->child_count; i++) {
    const cp_field *field = &row->children[i];
    all = cpaimon_predicate_and(
        all, key[i].is_null ? cpaimon_predicate_is_null(field->name)
                            : cpaimon_predicate_compare(field->name, CPAIMON_EQUAL,
                                                        literal_of(field->type, &key[i])));
  }
  return all;
}

static bool is_zero(const cp_type *type, const cp_value *value) {
  return cp_type_is_float(type) && !value->is_null && value->real == 0;
}

/* A filter takes -0.0 for 0.0, but they are two keys. So such columns are read too. */
static CP_STATUS add_zero_columns(const cp_type *row, const cp_value *key, cp_arena *arena,
                                  cpaimon_scan_options *request, cpaimon_error *error) {
  const char **names = CP_TRY_ALLOC(
      CP_ARENA_NEW(arena, const char *, request->column_count + row->child_count), error);
  for (size_t i = 0; i < request->column_count; i++) names[i] = request->columns[i];
  request->columns = names;
  for (size_t i = 0; i < row->child_count; i++) {
    if (!is_zero(row->children[i].type, &key[i])) continue;
    request->has_limit = false;
    size_t at = 0;
    while (at < request->column_count && strcmp(names[at], row->children[i].name) != 0) at++;
    if (at == request->column_count) names[request->column_count++] = row->children[i].name;
  }
  return CPAIMON_OK;
}

static bool has_same_zeros(const cp_type *row, const cp_value *key, const cp_vector *batch,
                           size_t at) {
  for (size_t i = 0; i < row->child_count; i++) {
    if (!is_zero(row->children[i].type, &key[i])) continue;
    const cp_vector *column =
        &batch->children[cp_type_find_name(batch->type, row->children[i].name)];
    if (cp_double_order(cp_vector_value(column, at).real) != cp_double_order(key[i].real))
      return false;
  }
  return true;
}

static CP_STATUS append_match(cp_batches *batches, const cp_type *row, const cp_value *key,
                              cp_vector *out, cpaimon_error *error) {
  for (bool has_more = true; has_more;) {
    cp_vector batch = {0};
    cpaimon_status status = batches->next(batches, &batch, error);
    size_t at = 0, length = status == CPAIMON_OK ? batch.length : 0;
    while (at < length && !has_same_zeros(row, key, &batch, at)) at++;
    for (size_t i = 0; at < length && status == CPAIMON_OK && i < out->type->child_count; i++)
      status = cp_vector_append_range(&out->children[i], &batch.children[i], at, 1, error);
    cp_vector_destroy(&batch);
    CP_TRY(status);
    out->length += at < length;
    has_more = length > 0 && at == length;
  }
  return CPAIMON_OK;
}

cpaimon_status cp_lookup_by_scan(const cp_lookup_view *view, const cpaimon_scan_options *request,
                                 const cp_value *key, cpaimon_monitor *monitor, cp_vector *out,
                                 cpaimon_error *error) {
  cpaimon_predicate *predicate = predicate_of(view->key, key);
  cpaimon_scan_options filtered = *request;
  filtered.option_count = 0;
  filtered.predicate = predicate;
  filtered.has_limit = true;
  filtered.limit = 1;
  cp_scan *scan = NULL;
  cp_plan *plan = NULL;
  cp_batches *batches = NULL;
  cp_arena arena = {0};
  cpaimon_status status;
  CP_TRY_OR(done, add_zero_columns(view->key, key, &arena, &filtered, error));
  CP_TRY_OR(done, cp_scan_derive(view->scan, &filtered, monitor, &scan, error));
  CP_TRY_OR(done, cp_scan_plan(scan, monitor, &plan, error));
  CP_TRY_OR(done, cp_scan_read_plan(scan, plan, monitor, &batches, error));
  status = append_match(batches, view->key, key, out, error);

done:
  cp_arena_destroy(&arena);
  if (batches != NULL) batches->close(batches);
  cp_plan_release(plan);
  cp_scan_release(scan);
  cpaimon_predicate_release(predicate);
  return status;
}
