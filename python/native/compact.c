#include "native.h"

PyMethodDef compact_functions[] = {{NULL, NULL, 0, NULL}};
