import type { PtxFunction, StateSpace, Variable } from '../../../ptx/syntax/ast.js';
import { cannotRun } from '../../../support/errors.js';
import { alignUp, type Block } from '../../machine/block.js';
import type { Device } from '../../machine/device.js';
import type { Kernel, LoadedFunction, Wave } from '../../machine/kernel.js';
import type { WaveContext } from '../../machine/wave-context.js';
import { initialize } from '../layout/initializers.js';
import { isDynamicShared } from '../layout/memory.js';
import { genericBase } from '../layout/spaces.js';
import { checkLaunch, checkSharedBytes } from './check-launch.js';
import type { EntryCode } from './entry-code.js';
import type { Mbarrier } from './mbarrier.js';
import { Warp } from './warp.js';

/** Function pointers lie where no memory does. */
const FIRST_FUNCTION_ADDRESS = 0x1000;
const FUNCTION_SPACING = 16;

const RESERVED_SHARED_BYTES = 1024;
/** Keeps the alignment of the entry's local arrays. */
const STACK_START_ALIGNMENT = 256;

const IMAGE_REFERENCES = new Set(['texref', 'samplerref', 'surfref']);

/** An entry on a device: where its variables are, and its external functions. */
export class LoadedEntry implements Kernel {
  readonly waveSize = 32;
  readonly sharedBytes: number;
  readonly privateBytes: number;
  /** Where the entry's frame starts in private memory. */
  readonly stackStart: number;
  /** The offset of the shared memory that the driver reserves, if the entry uses that. */
  readonly reservedShared: number;
  readonly externals = new Map<string, LoadedFunction>();
  /** These two belong to the block that is running, and go by heap offsets. */
  readonly mbarriers = new Map<number, Mbarrier>();
  private readonly functions: readonly PtxFunction[];
  private readonly addresses: Map<Variable | PtxFunction, number>;

  constructor(
    readonly entry: EntryCode,
    private readonly device: Device,
  ) {
    checkLaunch(entry, device.launch);
    entry.startLaunch();
    this.functions = [...entry.reach.functions];
    this.addresses = new Map(entry.shared.offsets);
    this.functions.forEach((definition, index) =>
      this.addresses.set(definition, FIRST_FUNCTION_ADDRESS + index * FUNCTION_SPACING),
    );
    for (const [parameter, offset] of entry.parameters.offsets) {
      this.addresses.set(parameter, device.parameters.base + offset);
    }
    this.placeVariables();

    for (const { name, body } of this.functions) {
      const external = body ? undefined : entry.options.externals?.get(name);
      if (external) this.externals.set(name, external.load(device));
    }
    const loaded = [...this.externals.values()];
    const fixedBytes = Math.max(0, ...loaded.map((each) => each.fixedPrivateBytes ?? 0));
    this.stackStart = alignUp(fixedBytes, STACK_START_ALIGNMENT);
    const calleeBytes = Math.max(0, ...loaded.map((each) => each.privateBytes));
    this.privateBytes = this.stackStart + entry.stackBytes + calleeBytes;
    let staticEnd = Math.max(entry.shared.bytes, ...loaded.map((each) => each.sharedEnd));
    this.reservedShared = alignUp(staticEnd, 16);
    if (entry.reach.usesReservedShared) staticEnd = this.reservedShared + RESERVED_SHARED_BYTES;
    const dynamic = entry.reach.variables.filter(isDynamicShared);
    this.sharedBytes = alignUp(staticEnd, Math.max(1, ...dynamic.map((each) => each.alignment)));
    const gap = Math.max(0, ...loaded.map((each) => each.sharedGap ?? 0));
    checkSharedBytes(entry, this.sharedBytes - gap + device.launch.dynamicSharedBytes);
    for (const variable of dynamic) this.addresses.set(variable, this.sharedBytes);
  }

  createWave(context: WaveContext): Wave {
    return new Warp(this, context);
  }

  startBlock({ shared }: Block): void {
    this.mbarriers.clear();
    if (!this.entry.reach.usesReservedShared) return;
    // Cooperative groups count on finding it zeroed.
    const end = this.reservedShared + RESERVED_SHARED_BYTES;
    shared.bytes.fill(0, this.reservedShared, end);
    shared.markWritten(this.reservedShared, end);
  }

  /** The state space that a generic address is in. */
  spaceAt(address: number): StateSpace {
    const window = address - (address % 2 ** 32);
    if (window === genericBase('shared')) return 'shared';
    if (window === genericBase('private')) return 'local';
    const region = this.device.find(address, 1);
    if (region === this.device.parameters) return 'param';
    return region && !region.writable ? 'const' : 'global';
  }

  addressOf(symbol: Variable | PtxFunction): number {
    const address = this.addresses.get(symbol);
    if (address !== undefined) return address;
    const line = symbol.kind === 'variable' ? symbol.line : symbol.firstLine;
    throw cannotRun('not-modelled', `${symbol.name} has no storage in this module`, {
      location: { file: this.entry.module.file, line },
    });
  }

  functionAt(address: number): PtxFunction | undefined {
    return this.functions[(address - FIRST_FUNCTION_ADDRESS) / FUNCTION_SPACING];
  }

  private placeVariables(): void {
    const placed = this.entry.reach.variables.filter(isStoredGlobally).map((variable) => {
      const { name, size, space } = variable;
      const region = this.device.addRegion(`the variable ${name}`, size, space === 'global');
      this.addresses.set(variable, region.base);
      this.device.exportVariable(name, region, 0, size);
      return { variable, region };
    });
    for (const { variable, region } of placed) {
      initialize(variable, region.bytes, (symbol) => this.addressOf(symbol));
    }
  }
}

function isStoredGlobally({ space, linkage, type }: Variable): boolean {
  const isDefinedHere = linkage !== 'extern' && !IMAGE_REFERENCES.has(type);
  return (space === 'global' || space === 'const') && isDefinedHere;
}
