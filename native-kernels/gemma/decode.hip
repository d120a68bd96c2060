// One decode step of a Gemma 4 decoder in wave64, in place of corpus/modules/gemma-decode.cu. That
// file describes the kernels.
#include "argmax.h"
#include "attention.h"
#include "matrix.h"
#include "vectors.h"

SPLICE_BLOCK_DEPTH(gemma::block_depth);
