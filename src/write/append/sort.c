#include "write/append/sort.h"

#include "meta/field_list.h"
#include "write/append/sorter.h"
#include "write/append/zorder.h"

cpaimon_status cp_sort_order_check(const cp_schema *schema, cp_sort_order order,
                                   cpaimon_error *error) {
  if (order.columns.count == 0) return cp_fail(error, CPAIMON_INVALID, "no column to sort by");
  if (order.is_zorder && order.columns.count > CP_ZORDER_BITS) {
    return cp_fail(error, CPAIMON_INVALID, "a z-order takes at most %d columns, not %zu",
                   CP_ZORDER_BITS, order.columns.count);
  }
  for (size_t i = 0; i < order.columns.count; i++) {
    const cp_field *field = &schema->row->children[order.columns.items[i]];
    if (field->type->kind <= CPAIMON_TIMESTAMP_LTZ) continue;
    return cp_fail(error, CPAIMON_INVALID,
                   "cannot sort by the column '%s': files keep no bounds of the type %s",
                   field->name, cp_kind_name(field->type->kind));
  }
  return CPAIMON_OK;
}

typedef struct sorting {
  const cp_rewriter *rewriter;
  const cp_rewrite *rewrite;
  cpaimon_monitor *monitor;
  cp_arena arena;
  cp_field_positions columns;
  bool is_zorder;
  cp_zorder zorder;
  cp_sorter *sorter;
  cp_run_writer output;
} sorting;

static CP_STATUS sample_batch(void *context, cp_vector *batch, cpaimon_error *error) {
  sorting *self = context;
  return cp_zorder_sample(&self->zorder, batch, error);
}

/* A first pass, which reads only the columns of the order. */
static CP_STATUS take_sample(sorting *self, size_t bytes, cpaimon_error *error) {
  const cp_rewrite *rewrite = self->rewrite;
  const cp_file_sink *sink = self->rewriter->sink;
  const cp_type *columns =
      CP_TRY_ALLOC(cp_row_of_fields(&self->arena, self->rewriter->record, self->columns), error);
  double stored_rows = 0;
  for (size_t i = 0; i < rewrite->file_count; i++) stored_rows += (double)rewrite->files[i]->rows;
  CP_TRY(cp_zorder_init(&self->zorder, columns, stored_rows, bytes, sink->memory, error));
  cp_live_files files = {rewrite->files, rewrite->file_count, rewrite->indexes,
                         rewrite->index_count};
  cp_batches *rows;
  CP_TRY(cp_live_read(sink->spec, &files, columns,
                      rewrite->runtime != NULL ? rewrite->runtime : self->rewriter->runtime,
                      self->monitor, &rows, error));
  return cp_visit_batches(rows, sample_batch, self, error);
}

static CP_STATUS add_batch(void *context, cp_vector *batch, cpaimon_error *error) {
  sorting *self = context;
  if (!self->is_zorder) return cp_sorter_add(self->sorter, batch, NULL, error);
  const cp_file_sink *sink = self->rewriter->sink;
  int64_t *codes = CP_TRY_ALLOC(cp_alloc_array(sink->memory, batch->length, sizeof *codes), error);
  cpaimon_status status = cp_zorder_encode(&self->zorder, batch, self->columns,
                                           sink->spec->runtime->pool, codes, error);
  if (status == CPAIMON_OK) status = cp_sorter_add(self->sorter, batch, codes, error);
  cp_free(codes);
  return status;
}

static CP_STATUS write_rows(void *context, cp_row_list rows, size_t row_bytes,
                            cpaimon_error *error) {
  sorting *self = context;
  return cp_run_writer_write(&self->output, rows, row_bytes, self->monitor, error);
}

static CP_STATUS sort_files(sorting *self, size_t bytes, cpaimon_error *error) {
  const cp_rewriter *rewriter = self->rewriter;
  if (self->is_zorder) CP_TRY(take_sample(self, bytes / 32, error));
  cp_sorter_options options = {.runtime = rewriter->sink->spec->runtime,
                               .most_spill_bytes = rewriter->sink->spec->write_config.spill_bytes,
                               .record = rewriter->record,
                               .keys = self->is_zorder ? (cp_field_positions){0} : self->columns,
                               .bytes = bytes,
                               .monitor = self->monitor};
  CP_TRY(cp_sorter_open(&options, &self->sorter, error));
  cp_batches *rows;
  CP_TRY(cp_rewriter_read(rewriter, self->rewrite, self->monitor, &rows, error));
  CP_TRY(cp_visit_batches(rows, add_batch, self, error));
  CP_TRY(cp_sorter_finish(self->sorter, write_rows, self, error));
  CP_TRY(cp_run_writer_end(&self->output, error));
  return cp_rewriter_remove(rewriter, self->rewrite, error);
}

cpaimon_status cp_rewriter_sort(const cp_rewriter *rewriter, const cp_rewrite *rewrite,
                                cp_sort_order order, size_t bytes, cpaimon_monitor *monitor,
                                cpaimon_error *error) {
  sorting self = {rewriter,
                  rewrite,
                  monitor,
                  .columns = order.columns,
                  .is_zorder = order.is_zorder && order.columns.count > 1,
                  .output = cp_rewriter_output(rewriter, rewrite->files[0])};
  cpaimon_status status = sort_files(&self, bytes, error);
  cp_run_writer_abort(&self.output);
  cp_sorter_close(self.sorter);
  cp_zorder_destroy(&self.zorder);
  cp_arena_destroy(&self.arena);
  return status;
}
