#include "query/access.h"

#include <stdlib.h>

/* A scan of an earlier time is bound by today's rules. */
static cpaimon_status is_restricted(const cp_scan *scan, bool *out, cpaimon_error *error) {
  *out = false;
  return cp_options_bool(&scan->options, "query-auth.enabled", out, error);
}

cpaimon_status cp_access_check_unrestricted(const cp_scan *scan, const char *what,
                                            cpaimon_error *error) {
  bool has_rules;
  CP_TRY(is_restricted(scan, &has_rules, error));
  if (!has_rules) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_UNSUPPORTED,
                 "'%s' would show what the rules of query-auth.enabled may hide", what);
}

cpaimon_status cp_access_fetch(cp_scan *scan, cpaimon_monitor *monitor, cp_access_rules *out,
                               cpaimon_error *error) {
  bool has_rules;
  CP_TRY(is_restricted(scan, &has_rules, error));
  if (!has_rules) return CPAIMON_OK;
  cp_table *table = scan->table;
  if (table->service == NULL || table->service->methods->authorize == NULL) {
    return cp_fail(error, CPAIMON_UNSUPPORTED,
                   "table '%s' has query-auth.enabled, so it can be read only through the REST "
                   "catalog that holds its row filters and column masks",
                   table->name);
  }

  const cp_type *row = scan->schema->row;
  const char **columns = CP_ARENA_NEW(&scan->arena, const char *, row->child_count);
  if (columns == NULL) return cp_fail_no_memory(error);
  size_t count = 0;
  for (size_t i = 0; i < scan->row->child_count; i++) {
    const cp_field *field = &scan->row->children[i];
    if (cp_type_find_id(row, field->id) >= 0 && cp_scan_uses(scan, i)) {
      columns[count++] = field->name;
    }
  }
  return table->service->methods->authorize(table->service, table->branch, row, columns, count,
                                            monitor, &scan->arena, out, error);
}

typedef struct masked_batches {
  cp_batches batches;
  cp_batches *input;
  const cp_access_rules *rules;
  const cp_type *columns; /* The table's own, */
  size_t first_column;    /* which begin here in a batch. */
  cp_vector *masked;      /* One for each mask. */
} masked_batches;

/* Every mask sees the values as they are stored, so none takes its place until all are made. */
static cpaimon_status apply_masks(masked_batches *self, cp_vector *batch, cpaimon_error *error) {
  const cp_access_rules *rules = self->rules;
  cp_vector view = *batch;
  view.type = self->columns;
  view.children += self->first_column;
  for (size_t i = 0; i < rules->mask_count; i++) {
    const cp_column_mask *mask = &rules->masks[i];
    const cp_field *field = &self->columns->children[mask->position];
    CP_TRY(cp_vector_init(&self->masked[i], field->type, batch->memory, error));
    CP_TRY(mask->apply(mask, &view, &self->masked[i], error));
    if (!field->type->nullable && self->masked[i].null_count > 0) {
      return cp_fail(error, CPAIMON_BAD_VALUE, "the mask of the NOT NULL column '%s' gives a null",
                     field->name);
    }
  }
  for (size_t i = 0; i < rules->mask_count; i++) {
    cp_vector_move(&view.children[rules->masks[i].position], &self->masked[i]);
  }
  return CPAIMON_OK;
}

static cpaimon_status next_masked(cp_batches *batches, cp_vector *out, cpaimon_error *error) {
  masked_batches *self = (masked_batches *)batches;
  cp_vector batch = {0};
  cpaimon_status status = self->input->next(self->input, &batch, error);
  if (status == CPAIMON_OK && batch.length > 0) status = apply_masks(self, &batch, error);
  if (status == CPAIMON_OK) cp_vector_move(out, &batch);
  for (size_t i = 0; i < self->rules->mask_count; i++) cp_vector_destroy(&self->masked[i]);
  cp_vector_destroy(&batch);
  return status;
}

static void close_masked(cp_batches *batches) {
  masked_batches *self = (masked_batches *)batches;
  self->input->close(self->input);
  free(self->masked);
  free(self);
}

cpaimon_status cp_access_mask(cp_batches *input, const cp_scan *scan, const cp_access_rules *rules,
                              cp_batches **out, cpaimon_error *error) {
  masked_batches *self = malloc(sizeof *self);
  cp_vector *masked = calloc(rules->mask_count, sizeof *masked);
  if (self == NULL || masked == NULL) {
    free(masked);
    free(self);
    input->close(input);
    return cp_fail_no_memory(error);
  }
  const cp_type *columns = scan->schema->row;
  *self =
      (masked_batches){.batches = {.type = input->type, .next = next_masked, .close = close_masked},
                       .input = input,
                       .rules = rules,
                       .columns = columns,
                       .first_column = (size_t)cp_type_find_id(scan->row, columns->children[0].id),
                       .masked = masked};
  *out = &self->batches;
  return CPAIMON_OK;
}
