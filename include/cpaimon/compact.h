#ifndef CPAIMON_COMPACT_H
#define CPAIMON_COMPACT_H

#include "cpaimon/table.h"

#endif
