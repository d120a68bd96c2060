export type Dim3 = readonly [x: number, y: number, z: number];

/** One buffer in global memory. Running a launch never changes `bytes`. */
export interface Allocation {
  /** Shown in reports beside the allocation's number. */
  readonly name?: string;
  /** The device address of the first byte. Addresses stay below 2^53, so a number holds them. */
  readonly base: number;
  readonly bytes: Uint8Array;
  /** A PTX type such as `f16`, by which a variant's results are measured. */
  readonly elementType?: string;
  /** Set by splice alone. The buffer then holds what contents.ts makes of `bytes` and these. */
  readonly changes?: BufferChanges;
}

/** Bytes that replace those of a buffer from `start` on. */
export interface Patch {
  readonly start: number;
  readonly bytes: Uint8Array;
}

/** Lets many launches share one large array, though each differs from it in places. */
export interface BufferChanges {
  /** At least the array's length. */
  readonly size: number;
  /** A later one covers an earlier one. */
  readonly patches: readonly Patch[];
}

export const POINTER_BYTES = 8;

/** A u64 in the argument block that the machine sets to an address inside an allocation. */
export interface PointerArgument {
  readonly argumentOffset: number;
  readonly allocation: number;
  readonly offset: number;
}

export type TexelFormat =
  'u8' | 's8' | 'u16' | 's16' | 'u32' | 's32' | 'f16' | 'f32' | 'unorm8' | 'snorm8';

/** A 2D image. Its texels are an allocation, in tight rows, so it is compared like any buffer. */
export interface Image {
  readonly allocation: number;
  readonly width: number;
  readonly height: number;
  readonly channels: 1 | 2 | 4;
  readonly format: TexelFormat;
}

export type AddressMode = 'clamp' | 'border' | 'wrap' | 'mirror';

export interface Sampler {
  readonly filter: 'point' | 'linear';
  readonly addressModes: readonly [x: AddressMode, y: AddressMode];
  readonly normalizedCoordinates: boolean;
}

/** A u64 in the argument block that the machine sets to a texture or surface handle. */
export interface ImageArgument {
  readonly argumentOffset: number;
  readonly kind: 'texture' | 'surface';
  /** Absent in a capture that recorded the handle but no texels. */
  readonly image?: Image;
  /** For textures. Without one, a run guesses: point sampling, clamped, with coordinates in texels. */
  readonly sampler?: Sampler;
}

/** What a module's `.global` or `.const` variable holds when the launch starts. */
export interface LaunchVariable {
  readonly name: string;
  readonly bytes: Uint8Array;
}

/** Everything that one kernel launch reads. */
export interface Launch {
  readonly kernel: string;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes: number;
  /** The raw parameter block, before pointers and handles are filled in. */
  readonly args: Uint8Array;
  readonly allocations: readonly Allocation[];
  readonly pointers: readonly PointerArgument[];
  readonly images: readonly ImageArgument[];
  /** Set if splice made it up from the PTX, so that a program may launch the kernel otherwise. */
  readonly inferred?: boolean;
  /** Any others start as the module declares them. */
  readonly variables?: readonly LaunchVariable[];
}

export function volume([x, y, z]: Dim3): number {
  return x * y * z;
}

/** Blocks and threads are numbered with x fastest. */
export function positionOf(index: number, [width, height]: Dim3): Dim3 {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

/** Far enough apart that running off one allocation cannot land in the next. */
export function defaultBase(allocation: number): number {
  const base = 0x7f00_0000_0000 + allocation * 2 ** 33;
  // A card's addresses end at 2^47. From the 129th allocation on, they start again from below.
  return base < 2 ** 47 ? base : base - 2 ** 47 + 2 ** 33;
}

export function sizeOf({ bytes, changes }: Pick<Allocation, 'bytes' | 'changes'>): number {
  return changes?.size ?? bytes.length;
}

export function bytesOf({ allocations }: Launch): number {
  return allocations.reduce((total, allocation) => total + sizeOf(allocation), 0);
}
