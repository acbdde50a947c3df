#include "native.h"

PyMethodDef check_functions[] = {{NULL, NULL, 0, NULL}};
