// Textures and surfaces, by the same code that stands in for them under ZLUDA.
#pragma once

#include "../../../helpers/surfaces.h"
