#ifndef CPAIMON_CHECK_H
#define CPAIMON_CHECK_H

#include "cpaimon/table.h"

#endif
