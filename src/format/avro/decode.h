/* Running a plan over records. Values go straight into their vectors, and are counted only at the
 * end of a read, so that no value costs a call. */
#ifndef CP_FORMAT_AVRO_DECODE_H
#define CP_FORMAT_AVRO_DECODE_H

#include "format/avro/plan.h"

/* Points a record's plan at one vector for each of its fields, and makes room in them for `rows`
 * more. Until the end, rows count from the first of those. */
CP_STATUS cp_avro_decode_begin(cp_avro_step *plan, cp_vector *out, size_t rows,
                               cpaimon_error *error);
/* Decodes `count` records as the rows from `row` on. The bytes must lie in a block. A plan of no
 * fields only moves past them, and needs neither of the other calls. */
CP_STATUS cp_avro_decode(cp_avro_step *plan, cp_cursor *records, size_t row, size_t count,
                         cpaimon_error *error);
CP_STATUS cp_avro_decode_end(cp_avro_step *plan, size_t rows, cpaimon_error *error);

/* Frees what decoding has kept in the plan. */
void cp_avro_decode_destroy(cp_avro_step *plan);

#endif
