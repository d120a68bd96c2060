/** Lanes that read the same values this often at one instruction are taken to wait for a change. */
const UNCHANGED_POLLS = 3;
/** A wait may also see values that change, so any lanes give way after this many polls. */
const POLLS_PER_TURN = 4096;

interface Sighting {
  signature: number;
  repeats: number;
}

/** Notices lanes that spin on a lock or flag, which can only end if other threads get to run. */
export class SpinDetector {
  private readonly sightings = new Map<object, Sighting>();
  private polls = 0;

  reset(): void {
    this.sightings.clear();
    this.polls = 0;
  }

  /** `signature` sums up what was read at `place`. Returns whether to give way. */
  poll(place: object, signature: number): boolean {
    const sighting = this.sightings.get(place) ?? { signature, repeats: 0 };
    this.sightings.set(place, sighting);
    sighting.repeats = sighting.signature === signature ? sighting.repeats + 1 : 1;
    sighting.signature = signature;
    return sighting.repeats % UNCHANGED_POLLS === 0 || ++this.polls % POLLS_PER_TURN === 0;
  }
}
