#ifndef CPAIMON_CONSUMER_H
#define CPAIMON_CONSUMER_H

#include "cpaimon/table.h"

#endif
