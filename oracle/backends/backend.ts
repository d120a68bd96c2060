/** `cpu` is the emulator. `cuda` is an NVIDIA card, through its driver. `zluda` is a Radeon. */
export const BACKENDS = ['cpu', 'cuda', 'zluda'] as const;
export type Backend = (typeof BACKENDS)[number];
