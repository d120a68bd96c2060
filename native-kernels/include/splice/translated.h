// All that translated source calls. Each function gives the bits of the PTX instruction that it
// stands for, and is plain enough to be kept or replaced when the source is tuned by hand.
#pragma once

#include <splice/override.h>
#include <splice/translated/conversions.h>
#include <splice/translated/floats.h>
#include <splice/translated/integers.h>
#include <splice/translated/memory.h>
#include <splice/translated/products.h>
#include <splice/translated/taps.h>
#include <splice/translated/team.h>
#include <splice/translated/warps.h>
