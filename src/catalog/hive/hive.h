/* The Hive metastore as a catalog: `metastore=hive`. It says only where a table is; the table's
 * files tell the rest. */
#ifndef CP_CATALOG_HIVE_HIVE_H
#define CP_CATALOG_HIVE_HIVE_H

#include "catalog/catalog.h"

CP_STATUS cp_hive_catalog_connect(cp_catalog *catalog, cpaimon_monitor *monitor,
                                  cpaimon_error *error);

#endif
