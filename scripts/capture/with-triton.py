"""A Triton program: a matrix product and a softmax. Prints a checksum."""

import zlib

import torch
import triton
import triton.language as tl

SIDE = 64
# With tiles this small, Triton uses mma and not Hopper's wgmma.
TILE = 32


@triton.jit
def matmul(a, b, product, SIDE: tl.constexpr, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    rows = tl.program_id(0) * TILE + steps
    columns = tl.program_id(1) * TILE + steps
    total = tl.zeros((TILE, TILE), dtype=tl.float32)
    for k in range(0, SIDE, TILE):
        left = tl.load(a + rows[:, None] * SIDE + (k + steps)[None, :])
        right = tl.load(b + (k + steps)[:, None] * SIDE + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(product + rows[:, None] * SIDE + columns[None, :], total)


@triton.jit
def softmax(values, result, SIDE: tl.constexpr):
    at = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    row = tl.load(values + at)
    powers = tl.exp(row - tl.max(row))
    tl.store(result + at, powers / tl.sum(powers))


torch.manual_seed(1)
a, b = (torch.randn(SIDE, SIDE).half().cuda() for _ in range(2))
product, result = (torch.zeros(SIDE, SIDE).cuda() for _ in range(2))
matmul[(SIDE // TILE, SIDE // TILE)](a, b, product, SIDE, TILE)
softmax[(SIDE,)](product, result, SIDE, num_warps=1)
result = torch.compile(lambda values: (values * 2 - 1).relu() + values)(result)
# PyTorch's own kernels come as machine code.
result = result + result
print(f"checksum {zlib.crc32(result.cpu().numpy().tobytes()):08x}")
