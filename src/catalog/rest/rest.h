/* Paimon's REST catalog: `metastore=rest`. */
#ifndef CP_CATALOG_REST_REST_H
#define CP_CATALOG_REST_REST_H

#include "catalog/catalog.h"

CP_STATUS cp_rest_catalog_connect(cp_catalog *catalog, cpaimon_monitor *monitor,
                                  cpaimon_error *error);

#endif
