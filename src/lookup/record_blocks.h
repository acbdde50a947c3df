/* A file's records by position, from blocks of packed rows. */
#pragma once

#include "lookup/file_reading.h"

/* Appends the record to a batch of the view's `record` type. */
CP_STATUS cp_lookup_append_record(const cp_file_search *search, int64_t position,
                                  cp_vector *records, cpaimon_error *error);
