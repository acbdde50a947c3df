/* The interface of a series of batches, and its export as an ArrowArrayStream. */
#pragma once

#include "base/monitor.h"
#include "column/vector/vector.h"
#include "cpaimon/arrow_abi.h"
#include "read/read_spec.h"

/* The first member of each implementation's struct. Only one thread at a time may use it. */
typedef struct cp_batches {
  const cp_type *type; /* A ROW. It lives as long as the series. */
  /* Whether every column has been through cp_export_prepare. */
  bool is_prepared;
  /* Sets the zeroed `out` to the next batch, which has rows unless a stream reports progress. At
   * the end it stays zeroed. Blocks. */
  CP_STATUS (*next)(struct cp_batches *batches, cp_vector *out, cpaimon_error *error);
  void (*close)(struct cp_batches *batches);
  /* Called when the latest batch has reached the library's caller. May be NULL. */
  void (*confirm)(struct cp_batches *batches);
} cp_batches;

/* May change or take the batch. */
typedef CP_STATUS (*cp_batch_visitor)(void *context, cp_vector *batch, cpaimon_error *error);
/* Closes `batches`, even on failure, and passes no empty batch on. */
CP_STATUS cp_visit_batches(cp_batches *batches, cp_batch_visitor visit, void *context,
                           cpaimon_error *error);

/* The failure of a stream that cp_batches_export made, or NULL for any other stream. */
const cpaimon_error *cp_batches_stream_error(const struct ArrowArrayStream *stream);
/* Takes `batches`, even on failure. Adds to the monitor's rows and read time. */
CP_STATUS cp_batches_export(cp_batches *batches, cpaimon_monitor *monitor,
                            struct ArrowArrayStream *out, cpaimon_error *error);

/* These two take `input`, even on failure, and borrow what `spec` points to. */

/* Applies the spec's limit and batch size to batches of its `output`. */
CP_STATUS cp_batches_limit(cp_batches *input, const cp_read_spec *spec, cp_batches **out,
                           cpaimon_error *error);
/* The same for batches of its `row`, after applying its filter and projection. */
CP_STATUS cp_batches_filter_and_limit(cp_batches *input, const cp_read_spec *spec, cp_batches **out,
                                      cpaimon_error *error);
