#ifndef CPAIMON_MAINTAIN_H
#define CPAIMON_MAINTAIN_H

#include "cpaimon/table.h"

#endif
