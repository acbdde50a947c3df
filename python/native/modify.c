#include "native.h"

PyMethodDef modify_functions[] = {{NULL, NULL, 0, NULL}};
