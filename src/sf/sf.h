/* The untyped cores of star forests. */
#include "sf/exchange.h"
#include "sf/forest.h"
