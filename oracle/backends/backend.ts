/** `cpu` is the emulator. `cuda` is an NVIDIA card, through its driver. */
export const BACKENDS = ['cpu', 'cuda'] as const;
export type Backend = (typeof BACKENDS)[number];
