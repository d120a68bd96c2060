// One padded-window layer, named by -DPWIN_LAYER, as a code object for d4r's override folder. A
// block computes one 8x8 window of tokens.
//
// corpus/modules/pwin.cu describes the layers. A window is four tiles of 16 tokens. The port
// replaces the block's depth with its own number of waves, which form groups (layers.h):
//
//   layers                  waves  groups  token tiles  heads in  activations between
//                                          in a wave    a slice   products are in
//   enc0, dec0              2      1       2            1         registers
//   enc1, enc2, dec2, dec1  4      1       1            1         registers
//   enc3, dec3              8      2       1            2         LDS
//   enc4, dec5, dec4        32     8       1            4         LDS
//
// - K and V always pass through LDS. With eight groups, four compute Q and K and attend, and the
//   other four compute V. dec5 takes its eight heads in two slices, because the keys and values of
//   all eight exceed 64 KiB.
// - A chain over k is never split between waves, since it rounds after every 16 products. Rounding
//   to f16 and widening again takes 16 vector instructions between two steps of a chain.
// - The 32-wave layers are built in WGP mode. In CU mode a gfx1102 leaves them 64 VGPRs, and dec5
//   spills.
// - No LDS load has a bank conflict. On gfx11 an operand is stored in 8-byte pieces that conflict
//   two ways; in return it is loaded with no shuffle between lanes.
// - Tensors are addressed with 32-bit offsets, so each must be under 4 GiB.
//
// The prep kernel copies the weights into one variable of the code object, the prep image
// (image.h), and the main kernel reads only that. d4r skips the prep kernel while the weights'
// address stays the same, so new weights at the old address need SPLICE_PREP_EVERY_LAUNCH. Two sets
// of weights that take turns are prepared again at each change, and must not run at the same time.
//
// In the f32-accumulators variant, sums and row sums stay in f32 until they are used, and enc0 and
// dec0 add their input after the projection as the other layers do.
#include "attention.h"
#include "input.h"
#include "mlp.h"
#include "output.h"
#include "prep.h"

// The second macro lets PWIN_LAYER expand before it is pasted.
#define PWIN_PASTE(layer, suffix) dltss_pwin_##layer##_layer##suffix
#define PWIN_KERNEL(layer, suffix) PWIN_PASTE(layer, suffix)

using namespace pwin;

SPLICE_PREP(prep::blocks, __builtin_offsetof(Parameters, weights));
SPLICE_BLOCK_DEPTH(layer.waves);

SPLICE_KERNEL(prep_threads) PWIN_KERNEL(PWIN_LAYER, _prep)(Parameters parameters) {
  prep::fill_image(global_pointer(parameters.weights));
}

SPLICE_KERNEL(32 * layer.waves) PWIN_KERNEL(PWIN_LAYER, )(Parameters parameters) {
  const Image image;
  const Wave wave = this_wave();
  const Channels input = load_input(parameters, image, wave);
  const Channels attended = apply_attention(input, image, wave);
  store_output(apply_mlp(attended, image, wave), parameters, image, wave);
}
