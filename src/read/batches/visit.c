#include "read/batches/batches.h"

cpaimon_status cp_visit_batches(cp_batches *batches, cp_batch_visitor visit, void *context,
                                cpaimon_error *error) {
  cpaimon_status status = CPAIMON_OK;
  for (bool has_more = true; status == CPAIMON_OK && has_more;) {
    cp_vector batch = {0};
    status = batches->next(batches, &batch, error);
    has_more = status == CPAIMON_OK && batch.length > 0;
    if (has_more) status = visit(context, &batch, error);
    cp_vector_destroy(&batch);
  }
  batches->close(batches);
  return status;
}
