/* Storage options that a REST catalog hands out for one table, and that expire. */
#ifndef CP_CATALOG_REST_DATA_TOKEN_H
#define CP_CATALOG_REST_DATA_TOKEN_H

#include "catalog/rest/table.h"
#include "io/io.h"

/* Storage that asks for the table's token at its first use, and again before the token ends. */
CP_STATUS cp_rest_io_with_tokens(cp_rest_table *table, const cp_io *catalogs, cp_io **out,
                                 cpaimon_error *error);

#endif
