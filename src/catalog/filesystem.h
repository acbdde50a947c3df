/* The catalog that is only directories: WAREHOUSE/DATABASE.db/TABLE. */
#ifndef CP_CATALOG_FILESYSTEM_H
#define CP_CATALOG_FILESYSTEM_H

#include "catalog/catalog.h"

/* Touches no storage: a warehouse that is missing shows when it is first used. */
CP_STATUS cp_filesystem_catalog_connect(cp_catalog *catalog, cpaimon_monitor *monitor,
                                        cpaimon_error *error);

#endif
