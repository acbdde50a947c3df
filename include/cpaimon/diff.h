#ifndef CPAIMON_DIFF_H
#define CPAIMON_DIFF_H

#include "cpaimon/table.h"

#endif
