/* Sorting rows in bounded memory, and reading them back as batches. */
#pragma once

#include "read/batches/batches.h"
#include "write/append/sorter.h"

/* Takes `sorter`, even on failure, whose records are of `type`. The batches hold about `bytes` in
 * memory, and the rest in a scratch file. */
CP_STATUS cp_sorted_rows_open(cp_sorter *sorter, const cp_type *type, cp_memory *memory,
                              size_t bytes, cp_batches **out, cpaimon_error *error);
