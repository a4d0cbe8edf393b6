#include "kernels/dispatch.h"
#include "rushlight/rushlight.h"

const char* rush_version(void) { return RUSH_VERSION; }
const char* rush_build_type(void) { return RUSH_BUILD_TYPE; }
const char* rush_instruction_set(void) { return rush::kernels::available_kernel_sets()[0]->name; }
