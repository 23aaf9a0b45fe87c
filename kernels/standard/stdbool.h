/* <stdbool.h> for NVRTC, whose language has bool, true and false. */
#ifndef STANDARD_STDBOOL_H
#define STANDARD_STDBOOL_H

#define __bool_true_false_are_defined 1

#endif
