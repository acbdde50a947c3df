/* The messages of Arrow's IPC format, each with the prefix and padding that frame it. */
#ifndef CP_OUTPUT_ARROW_MESSAGE_H
#define CP_OUTPUT_ARROW_MESSAGE_H

#include "base/text.h"
#include "output/shape.h"

/* Each appends to `out`, whose size must be a multiple of 8. */

void cp_ipc_schema_message(const cp_shape *row, cp_text *out);

/* `nodes` holds a length and a null count for each array, and `buffers` an offset and a size for
 * each buffer, all as int64. */
void cp_ipc_batch_message(size_t rows, cp_bytes nodes, cp_bytes buffers, size_t body_size,
                          cp_text *out);

void cp_ipc_end_of_stream(cp_text *out);

#endif
