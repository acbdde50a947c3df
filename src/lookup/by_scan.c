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
  cp_vector row = {0};
  cpaimon_status status;
  CP_TRY_OR(done, cp_scan_derive(view->scan, &filtered, monitor, &scan, error));
  CP_TRY_OR(done, cp_scan_plan(scan, monitor, &plan, error));
  CP_TRY_OR(done, cp_scan_read_plan(scan, plan, monitor, &batches, error));
  CP_TRY_OR(done, batches->next(batches, &row, error));
  if (row.length > 0) status = cp_vector_append_range(out, &row, 0, 1, error);

done:
  cp_vector_destroy(&row);
  if (batches != NULL) batches->close(batches);
  cp_plan_release(plan);
  cp_scan_release(scan);
  cpaimon_predicate_release(predicate);
  return status;
}
