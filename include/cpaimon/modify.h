#ifndef CPAIMON_MODIFY_H
#define CPAIMON_MODIFY_H

#include "cpaimon/table.h"

#endif
