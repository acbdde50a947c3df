#include "native.h"

PyMethodDef diff_functions[] = {{NULL, NULL, 0, NULL}};
